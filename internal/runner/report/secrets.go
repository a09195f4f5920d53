package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// learn takes the secrets that an event makes known.
func (r *Reporter) learn(e event.Event) {
	switch e := e.(type) {
	case event.Secret:
		r.Secrets.Add(secret.Declared(e.Text)...)
	case event.Decrypted:
		for _, variable := range e.Variables {
			r.Secrets.Add(secret.InVault(variable.Name, variable.Value)...)
			r.decrypted.Store(strings.TrimSpace(variable.Value), true)
		}
	case event.Registered:
		for _, text := range e.Texts {
			// Ansible registers every value of a vault, and we have already told which of those are secrets.
			if _, isFromVault := r.decrypted.Load(text); !isFromVault {
				r.Secrets.Add(secret.Declared(text)...)
			}
		}
	case event.Output:
		if e.Hidden {
			r.Secrets.Add(secret.InOutput(e.Name, e.Value)...)
		}
	case event.PlaybookStarted:
		r.KeepHostNames(e.Hosts)
	case event.ListedHosts:
		r.KeepHostNames(e.Hosts)
	}
}

// hostNames holds the name under which each host is shown and stored.
type hostNames struct {
	shown  sync.Map
	masked atomic.Int64
}

// hostName masks the name of a host that add_host has made from a secret. A number keeps such hosts apart.
// The inventory's own names stay, since state knows hosts by them.
func (r *Reporter) hostName(name string) string {
	if shown, isKnown := r.hostNames.shown.Load(name); isKnown {
		return shown.(string)
	}
	shown := r.mask(name)
	if shown != printable(name) {
		shown += fmt.Sprint("-", r.hostNames.masked.Add(1))
	}
	stored, _ := r.hostNames.shown.LoadOrStore(name, shown)
	return stored.(string)
}

const (
	diffLeftOut    = "The changes are not shown, because the file holds a secret before or after them."
	onlyAddedLines = "Only added lines are shown, because the others may hold an earlier write-only value."
)

// shownDiff returns what may be shown of the changes to a file.
func (r *Reporter) shownDiff(e event.TaskDiff) string {
	// Masking the lines would not do: the other side may hold an earlier secret, which is no longer known.
	if slices.ContainsFunc(append(e.Sides, e.Lines), r.Secrets.MayHold) {
		return diffLeftOut
	}
	lines := strings.Split(strings.TrimRight(e.Lines, "\n"), "\n")
	added := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "@@")
	})
	if !r.HidesEarlierContent || len(added) == len(lines) {
		return e.Lines
	}
	return strings.Join(append(added, onlyAddedLines), "\n")
}
