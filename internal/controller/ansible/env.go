package ansible

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const localTempVariable = "ANSIBLE_LOCAL_TEMP"

// owned lists the variables that we set for every ansible-* program, whatever the user has.
func (p Programs) owned() job.Env {
	w := p.Workspace
	return job.Env{
		// Ansible refuses to start without a UTF-8 locale. The plugins put the user's back for Ansible's children.
		"LC_ALL": utf8Locale,
		// On macOS, a worker that was forked crashes in system libraries without this.
		"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
		// Nothing is left in the user's home, and no run sees another's files.
		localTempVariable:              w.Path("tmp"),
		"ANSIBLE_SSH_CONTROL_PATH_DIR": w.Path("tmp"),
		"ANSIBLE_GALAXY_CACHE_DIR":     w.Path("galaxy"),
		"ANSIBLE_RETRY_FILES_ENABLED":  "false",
		// Nobody can answer a prompt.
		"ANSIBLE_ASK_PASS":             "false",
		"ANSIBLE_BECOME_ASK_PASS":      "false",
		"ANSIBLE_ASK_VAULT_PASS":       "false",
		"ANSIBLE_ENABLE_TASK_DEBUGGER": "false",
		"GIT_TERMINAL_PROMPT":          "0",
		// The output goes to a file.
		"ANSIBLE_NOCOLOR":     "true",
		"ANSIBLE_FORCE_COLOR": "false",
		"ANSIBLE_NOCOWS":      "true",
		"PYTHONUNBUFFERED":    "1",
		// Otherwise a source that does not parse is only a warning, and its hosts are left out.
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
	}
}
