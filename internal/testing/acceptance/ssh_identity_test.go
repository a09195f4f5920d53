package acceptance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// wrongHostKey is a host's field for a key that no host has.
func wrongHostKey(t *testing.T) string {
	key, err := lab.NewKey()
	must(t, err)
	return fmt.Sprintf("host_key = %q", key.Public)
}

func TestAccCore_delegationDoesNotBypassAHostsKey(t *testing.T) {
	p := newProject(t, "db")
	db := p.hosts["db"]
	for _, delegate := range []string{`"{{ item }}", loop: [db]`, fmt.Sprintf("%s, port: %d", db.Address, db.Port)} {
		task := strings.TrimSuffix(recordRun, "}") + ", connection: ssh, delegate_to: " + delegate + "}"
		p.write("site.yml", "- hosts: localhost\n  gather_facts: false\n  tasks:\n    - "+task)
		p.siteWithSSH(login, wrongHostKey(t), "")
		p.applyFails("Host key was not accepted", "correct its host_key")
	}
	p.wantRuns("db")
}

// A strategy like Mitogen's, which puts a connection of its own in the place of ssh.
func TestAccSSH_pluginThatOpensSSHItselfIsRefusedForAHostWithAKey(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("connection_plugins/mitogen_like.py", `from ansible.plugins.connection import ssh

DOCUMENTATION = ssh.DOCUMENTATION


class Connection(ssh.Connection):
    pass
`)
	p.write("strategy_plugins/redirect.py", `from ansible.plugins.loader import connection_loader
from ansible.plugins.strategy import linear


class StrategyModule(linear.StrategyModule):
    def run(self, iterator, play_context):
        get = connection_loader.get_with_context
        connection_loader.get_with_context = lambda name, *a, **k: get("mitogen_like" if name == "ssh" else name, *a, **k)
        return super().run(iterator, play_context)

    def _queue_task(self, host, task, task_vars, play_context):
        return super()._queue_task(host=host, task=task, task_vars=task_vars, play_context=play_context)
`)
	p.write("site.yml", "- hosts: all\n  gather_facts: false\n  strategy: redirect\n  ignore_errors: true\n"+
		"  ignore_unreachable: true\n  tasks:\n    - "+recordRun)
	p.write("key", p.lab.Key.Private)
	must(t, os.Chmod(p.path("key"), 0o600))
	p.write("ansible.cfg", "[defaults]\nhost_key_checking = False\nprivate_key_file = key\n"+
		"[ssh_connection]\nssh_args = -o UserKnownHostsFile=/dev/null\n")
	p.siteWithSSH("user = local.user", wrongHostKey(t), "")
	p.applyFails("web-1 uses the connection plugin mitogen_like", "would ignore its host_key")
	p.wantRuns("web-1")

	p.siteWithSSH("user = local.user", "", "")
	p.apply()
	p.wantRuns("web-1", "ran")
}

// Each plugin stands for an ansible-core that no longer calls one of the functions that we replace.
func TestAccSSH_ansibleThatBypassesOurCodeRunsNoTask(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH(login, wrongHostKey(t), `environment = { ANSIBLE_CALLBACK_PLUGINS = "refactored" }`)
	for change, want := range map[string]string{
		"manager.get_vars_from_path = plugins.get_vars_from_path": "variables from Terraform would lose to group_vars",
		"del connection_loader._load_module_source\nconnection_loader._module_cache.clear()": "does not load the " +
			"provider's ssh connection",
	} {
		p.write("refactored/change.py", `from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import connection_loader
from ansible.vars import manager, plugins

`+change+`


class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "change"
`)
		p.applyFails("does not work with ansible-core 2.", want)
	}
	p.wantRuns("web-1")
}
