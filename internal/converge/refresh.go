package converge

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/fingerprint"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/tfcli"
)

// Refresh is what a refresh found. It is kept in private state, which is the only thing that a provider can carry from a
// plan to its apply: Terraform plans again at apply, perhaps on another machine, and the result must not contradict the first.
type Refresh struct {
	// Files holds the changes whatever ignore_files says, since the plan may bring other patterns.
	Findings
	// ForSavedPlan says that the refresh was for `plan -out`.
	ForSavedPlan bool
}

// storedRefresh is the JSON of a Refresh. It names each set of hosts once, however many files they share.
type storedRefresh struct {
	Files        []filesOfHosts `json:"files,omitempty"`
	Requested    bool           `json:"requested,omitempty"`
	ForSavedPlan bool           `json:"for_saved_plan,omitempty"`
}

type filesOfHosts struct {
	Hosts []string             `json:"hosts"`
	Files []fingerprint.Change `json:"files"`
}

// Encode returns the refresh as JSON, or nil if there is nothing to keep.
func (r Refresh) Encode() ([]byte, error) {
	if len(r.Files) == 0 && !r.Requested && !r.ForSavedPlan {
		return nil, nil
	}
	stored := storedRefresh{Requested: r.Requested, ForSavedPlan: r.ForSavedPlan}
	for _, change := range r.Files {
		i := slices.IndexFunc(stored.Files, func(group filesOfHosts) bool {
			return (group.Hosts == nil) == (change.Hosts == nil) && slices.Equal(group.Hosts, change.Hosts)
		})
		if i < 0 {
			i, stored.Files = len(stored.Files), append(stored.Files, filesOfHosts{Hosts: change.Hosts})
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
	r := Refresh{Findings: Findings{Requested: stored.Requested}, ForSavedPlan: stored.ForSavedPlan}
	for _, group := range stored.Files {
		for _, change := range group.Files {
			change.Hosts = group.Hosts
			r.Files = append(r.Files, change)
		}
	}
	slices.SortFunc(r.Files, func(a, b fingerprint.Change) int { return strings.Compare(a.Path, b.Path) })
	return r, err
}

// Counts tells whether a stored refresh stands for the plan that is being made or applied. With -refresh=false,
// state still has an earlier one. The answer is the same for a plan and for its apply.
func (r Refresh) Counts(cli tfcli.Invocation) bool {
	if cli.SavesPlan || cli.AppliesSavedPlan {
		return r.ForSavedPlan
	}
	return cli.Command != "" && !cli.NoRefresh
}

// RerunVariable names the runs that are to run once more.
const RerunVariable = "TF_ANSIBLE_RERUN"

// IsRequested tells whether the value of RerunVariable names a run.
func IsRequested(value, name string) bool {
	return slices.ContainsFunc(strings.Split(value, ","), func(listed string) bool {
		listed = strings.TrimSpace(listed)
		return strings.EqualFold(listed, "all") || strings.EqualFold(listed, strings.TrimSpace(name))
	})
}
