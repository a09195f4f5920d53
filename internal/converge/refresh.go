package converge

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/fingerprint"
)

// Refresh is what a refresh found. It is kept in private state, which is the only thing that a provider can carry from
// a plan to its apply: Terraform plans again at apply, perhaps on another machine, and the result must not contradict
// the first.
type Refresh struct {
	// Files holds the changes whatever ignore_files says, since the plan may bring other patterns.
	Findings
	// ForSavedPlan says that the refresh was for `plan -out`.
	ForSavedPlan bool
	// DriftRequested says that TF_ANSIBLE_DRIFT named the run.
	DriftRequested bool
}

// storedRefresh is the JSON of a Refresh. It names each set of hosts once, however many files they share.
type storedRefresh struct {
	Files          []filesOfHosts `json:"files,omitempty"`
	Requested      bool           `json:"requested,omitempty"`
	ForSavedPlan   bool           `json:"for_saved_plan,omitempty"`
	DriftRequested bool           `json:"drift_requested,omitempty"`
}

type filesOfHosts struct {
	Hosts []string       `json:"hosts"`
	Files []track.Change `json:"files"`
}

// Encode returns the refresh as JSON, or nil if there is nothing to keep.
func (r Refresh) Encode() ([]byte, error) {
	if len(r.Files) == 0 && !r.Requested && !r.ForSavedPlan && !r.DriftRequested {
		return nil, nil
	}
	stored := storedRefresh{Requested: r.Requested, ForSavedPlan: r.ForSavedPlan, DriftRequested: r.DriftRequested}
	for _, change := range r.Files {
		i := slices.IndexFunc(stored.Files, func(group filesOfHosts) bool {
			return (group.Hosts == nil) == (change.Hosts == nil) && slices.Equal(group.Hosts, change.Hosts)
		})
		if i < 0 {
			i = len(stored.Files)
			stored.Files = append(stored.Files, filesOfHosts{Hosts: change.Hosts})
		}
		change.Hosts = nil
		stored.Files[i].Files = append(stored.Files[i].Files, change)
	}
	return json.Marshal(stored)
}

// DecodeRefresh reads what Encode wrote.
func DecodeRefresh(encoded []byte) (Refresh, error) {
	var stored storedRefresh
	if len(encoded) == 0 {
		return Refresh{}, nil
	}
	err := json.Unmarshal(encoded, &stored)
	r := Refresh{ForSavedPlan: stored.ForSavedPlan, DriftRequested: stored.DriftRequested}
	r.Requested = stored.Requested
	for _, group := range stored.Files {
		for _, change := range group.Files {
			change.Hosts = group.Hosts
			r.Files = append(r.Files, change)
		}
	}
	slices.SortFunc(r.Files, func(a, b track.Change) int { return strings.Compare(a.Path, b.Path) })
	return r, err
}

// Differing lists the files and variables that two comparisons did not find alike.
// playbook_content is left out: the configuration holds it, so no refresh knows of a new one.
func Differing(a, b []track.Change) []track.Change {
	digests, byPath := [2]fingerprint.Digests{{}, {}}, map[string]track.Change{}
	for i, changes := range [][]track.Change{a, b} {
		for _, change := range changes {
			digests[i][change.Path] = "changed to " + change.Digest
			byPath[change.Path] = change
		}
	}
	var differing []track.Change
	for _, path := range fingerprint.Differing(digests[0], digests[1]) {
		if path != "playbook_content" {
			differing = append(differing, byPath[path])
		}
	}
	return differing
}

// Paths returns the paths of changes, with "$" and the name for an environment variable.
func Paths(changes []track.Change) []string {
	var all []string
	for _, change := range changes {
		all = append(all, change.Path)
	}
	return all
}
