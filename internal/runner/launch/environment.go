package launch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// outerSettings say what a run does, and not how this machine is set up. When a playbook started Terraform,
// they were meant for that playbook.
var outerSettings = []string{
	"ANSIBLE_CONFIG", "ANSIBLE_INVENTORY", "ANSIBLE_RUN_TAGS", "ANSIBLE_SKIP_TAGS", "ANSIBLE_STRATEGY",
	"ANSIBLE_BECOME", "ANSIBLE_BECOME_USER", "ANSIBLE_BECOME_METHOD", "ANSIBLE_TRANSPORT", "ANSIBLE_GATHERING",
	"ANSIBLE_CALLBACKS_ENABLED", "ANSIBLE_CALLBACK_PLUGINS", "ANSIBLE_STDOUT_CALLBACK", "ANSIBLE_LOG_PATH",
	"ANSIBLE_CACHE_PLUGIN", "ANSIBLE_CACHE_PLUGIN_CONNECTION", "ANSIBLE_REMOTE_USER", "ANSIBLE_REMOTE_PORT",
	"ANSIBLE_PRIVATE_KEY_FILE", "ANSIBLE_VAULT_PASSWORD_FILE", "ANSIBLE_VAULT_IDENTITY_LIST", "ANSIBLE_PLAYBOOK_DIR",
	"ANSIBLE_VERBOSITY", "ANSIBLE_DIFF_ALWAYS", "ANSIBLE_FORKS", "ANSIBLE_FORCE_HANDLERS", "ANSIBLE_ANY_ERRORS_FATAL",
	"ANSIBLE_TASK_TIMEOUT",
}

// pluginSettings are for the link between Terraform and this process alone.
var pluginSettings = []string{
	"TF_PLUGIN_MAGIC_COOKIE", "PLUGIN_CLIENT_CERT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT",
}

// Inherited returns this process's environment, as a controller on this machine should see it.
func Inherited() job.Env {
	env := job.ParseEnv(os.Environ())
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.Contains(pluginSettings, name) || slices.Contains(outerSettings, name) && underAnsible()
	})
	if config := env["ANSIBLE_CONFIG"]; config != "" && !strings.HasPrefix(config, "~") {
		env["ANSIBLE_CONFIG"], _ = filepath.Abs(config) // Ansible runs in another directory.
	}
	return env
}

// underAnsible tells whether a playbook started this process. Ansible sets no variable that says so.
var underAnsible = sync.OnceValue(func() bool {
	for pid, depth := int32(os.Getppid()), 0; pid > 1 && depth < 8; depth++ {
		ancestor := process.Process{Pid: pid}
		argv, _ := ancestor.CmdlineSlice() // An ancestor that we may not read is not ours.
		if slices.ContainsFunc(argv[:min(len(argv), 3)], isAnsible) {
			return true
		}
		pid, _ = ancestor.Ppid()
	}
	return false
})

// isAnsible knows a module by its wrapper too, since an async task is no longer the playbook's descendant.
func isAnsible(arg string) bool {
	name := filepath.Base(arg)
	return name == "ansible-playbook" || strings.HasPrefix(name, "AnsiballZ_")
}
