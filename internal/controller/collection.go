package controller

import (
	"fmt"
	"path/filepath"
	"slices"
)

// playbookArguments returns the playbooks with an empty file in place of each that is named in a collection, and those
// names by file. collection_playbooks.py says why.
func (a *attempt) playbookArguments() (arguments []string, names map[string]string) {
	arguments, names = slices.Clone(a.job.Playbooks), map[string]string{}
	for i, playbook := range arguments {
		if !filepath.IsAbs(playbook) {
			arguments[i] = a.write(fmt.Sprintf("playbook/%d.yml", i), playbook, nil)
			names[arguments[i]] = playbook
		}
	}
	return arguments, names
}
