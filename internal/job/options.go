package job

import (
	"fmt"
	"slices"
	"strings"
)

// Options are the settings of ansible-playbook that are neither files nor secrets. A zero field is not set.
type Options struct {
	// Tags and SkipTags replace those that ansible.cfg or the environment sets.
	Tags, SkipTags           []string
	Become                   *bool
	BecomeUser, BecomeMethod string
	Diff, ForceHandlers      *bool
	Check                    bool
	Forks                    int
	Verbosity                *int
	ExtraArgs                []string
}

// The environment variables that Tags and SkipTags replace.
const (
	TagsVariable     = "ANSIBLE_RUN_TAGS"
	SkipTagsVariable = "ANSIBLE_SKIP_TAGS"
)

// CheckExtraArg refuses an argument that makes Ansible prompt.
func CheckExtraArg(arg string) error {
	if strings.HasPrefix(arg, "--ask-") || slices.Contains([]string{"-k", "-K", "-J", "--step"}, arg) {
		return fmt.Errorf("%s makes Ansible prompt, and nobody can answer; "+
			"give passwords in ssh, secret_vars or vault_passwords", arg)
	}
	return nil
}
