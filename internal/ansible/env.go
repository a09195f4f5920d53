package ansible

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/process"
)

// Env is a process's environment.
type Env map[string]string

// With returns a copy in which the later layers win.
func (e Env) With(layers ...Env) Env {
	merged := Env{}
	for _, layer := range append([]Env{e}, layers...) {
		maps.Copy(merged, layer)
	}
	return merged
}

// List returns the environment as os/exec takes it.
func (e Env) List() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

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
var pluginSettings = []string{"TF_PLUGIN_MAGIC_COOKIE", "PLUGIN_CLIENT_CERT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT"}

// Inherited returns this process's environment, as a run should see it.
func Inherited() Env {
	env := Env{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains(pluginSettings, name) && (!slices.Contains(outerSettings, name) || !underAnsible()) {
			env[name] = value
		}
	}
	if config := env["ANSIBLE_CONFIG"]; config != "" && !strings.HasPrefix(config, "~") {
		env["ANSIBLE_CONFIG"], _ = filepath.Abs(config) // Ansible runs in another folder.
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

// owned lists the variables that we set for every ansible-* program, whatever the user has.
func owned(w *Workspace) Env {
	return Env{
		// Ansible refuses to start without a UTF-8 locale. The plugins put the user's back for Ansible's children.
		"LC_ALL": utf8Locale,
		// On macOS, a worker that was forked crashes in system libraries without this.
		"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
		// Nothing is left in the user's home, and no run sees another's files.
		"ANSIBLE_LOCAL_TEMP":           w.Path("tmp"),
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
