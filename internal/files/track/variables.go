package track

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// Environment is what Ansible gets of environment variables.
type Environment struct {
	// Inherited holds Terraform's own variables, as far as they reach Ansible, and Set those that the configuration
	// sets on top. A change to those is an input's, or the provider block's.
	Inherited, Set job.Env
	// Tags holds the values of the variables that select tasks, wherever they come from.
	Tags job.Env
	// Ignored are the names in ignore_vars.
	Ignored []string
}

// tagVariables select tasks, so a run with one of them set is no run of the whole playbook.
var tagVariables = []string{job.TagsVariable, job.SkipTagsVariable}

// saysWhoOrWhere matches the variables that differ between two users, or two jobs of a pipeline, that do the same
// thing.
var saysWhoOrWhere = regexp.MustCompile(`^(HOME|USER|USERNAME|LOGNAME|E?UID|(OLD)?PWD|PATH|SHELL|TERM|HOSTNAME|LANG|` +
	`TMPDIR|TE?MP|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX|SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY)|(LC|XDG|SUDO)_\w+|` +
	`(GITHUB_)?WORKSPACE|CI_PROJECT_DIR|RUNNER_TEMP)$`)

// counts tells whether a change to a variable that the env lookup read reruns the playbook.
func (e Environment) counts(name string) bool {
	_, isSet := e.Set[name]
	return slices.Contains(tagVariables, name) || !isSet && !saysWhoOrWhere.MatchString(name) && !secret.IsName(name)
}

// digest is salted, so that state does not show which of two runs or states had the same value.
func (e Environment) digest(salt, name string) string {
	value, isSet := e.Inherited[name]
	if slices.Contains(tagVariables, name) {
		value, isSet = e.Tags[name], e.Tags[name] != ""
	}
	if !isSet {
		return disk.No
	}
	return disk.Text(salt + name + "=" + value)
}

// takeVariables records the variables that the run read. A run on part of the playbook keeps the earlier run's too.
func (r *recorder) takeVariables(read []string, earlier record, isPartial bool) {
	r.Salt, r.Variables = cmp.Or(earlier.Salt, rand.Text()), digests{}
	if isPartial {
		read = append(read, sortedKeys(earlier.Variables)...)
	}
	for _, name := range slices.Concat(read, tagVariables) {
		if r.Environment.counts(name) && !r.secrets.In(name) {
			r.Variables[name] = r.Environment.digest(r.Salt, name)
		}
	}
}

func (c *comparison) compareVariables() {
	for name, earlier := range c.Variables {
		if now := c.Environment.digest(c.Salt, name); now != earlier && c.Environment.counts(name) {
			c.found.changes["$"+name] = Change{Variable: name, Digest: now}
		}
	}
}
