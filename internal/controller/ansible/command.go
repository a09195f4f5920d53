package ansible

import (
	"strconv"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Command is one run of ansible-playbook. Its paths are absolute.
type Command struct {
	job.Options
	Playbooks   []string
	Inventories []string
	// VarFiles are files of extra variables. A later one takes precedence.
	VarFiles []string
	// VaultIDs have the form id@file.
	VaultIDs          []string
	VaultPasswordFile string
	Limit             string
	User              string
	Port              int
	// SyntaxCheck loads the playbooks and runs nothing.
	SyntaxCheck bool
}

// Args returns the arguments. Each value is joined to its option, so that none can pass for another option.
func (c Command) Args() []string {
	var args []string
	add := func(option string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, option+value)
			}
		}
	}
	add("--inventory=", c.Inventories...)
	add("--extra-vars=@", c.VarFiles...)
	add("--vault-id=", c.VaultIDs...)
	add("--vault-password-file=", c.VaultPasswordFile)
	add("--tags=", strings.Join(c.Tags, ","))
	add("--skip-tags=", strings.Join(c.SkipTags, ","))
	add("--limit=", c.Limit)
	add("--user=", c.User)
	add("--become-user=", c.BecomeUser)
	add("--become-method=", c.BecomeMethod)
	if c.Forks > 0 {
		add("--forks=", strconv.Itoa(c.Forks))
	}
	if c.Check {
		args = append(args, "--check")
	}
	if c.SyntaxCheck {
		args = append(args, "--syntax-check")
	}
	// The playbooks come before the user's arguments, so that an option that lacks its value cannot swallow one.
	return append(append(args, c.Playbooks...), c.ExtraArgs...)
}

// Env returns the settings that have no option, or whose option cannot turn them off.
func (c Command) Env() job.Env {
	env := job.Env{}
	for name, value := range map[string]*bool{
		"ANSIBLE_BECOME": c.Become, "ANSIBLE_DIFF_ALWAYS": c.Diff, "ANSIBLE_FORCE_HANDLERS": c.ForceHandlers,
	} {
		if value != nil {
			env[name] = strconv.FormatBool(*value)
		}
	}
	if c.Verbosity != nil {
		env["ANSIBLE_VERBOSITY"] = strconv.Itoa(*c.Verbosity)
	}
	if c.Port != 0 {
		env["ANSIBLE_REMOTE_PORT"] = strconv.Itoa(c.Port)
	}
	return env
}
