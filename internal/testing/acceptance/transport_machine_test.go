//go:build root && machine

package acceptance

import (
	"cmp"
	"os"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccMachineTransport_packagesUsersAndServicesGiveTheSameResults(t *testing.T) {
	trial{
		playbooks: []string{"machine_system.yml"},
		failing:   []string{"The service is down"},
		stats:     `\d\d modules ran fast .*`,
	}.compareOnMachine(t)
}

func TestAccMachineTransport_moduleSeesWhatEarlierTasksChanged(t *testing.T) {
	trial{
		playbooks: []string{"machine_settings.yml"},
		stats:     `22 modules ran fast .*; 0 commands fell back to ssh`,
	}.compareOnMachine(t)
}

func TestAccMachineTransport_leavesTheSameProcesses(t *testing.T) {
	trial{
		playbooks: []string{"machine_processes.yml"},
		failing:   []string{"Time out"},
		stats:     `10 modules ran fast .*; 0 commands fell back to ssh`,
	}.compareOnMachine(t)
}

func TestAccMachineTransport_followsControlPersist(t *testing.T) {
	trial{
		playbooks: []string{"machine_first_user.yml"},
		stats:     `1 modules ran fast .*; 4 commands fell back to ssh \(ssh keeps no connection open .*`,
	}.compareOnMachine(t)
}

func TestAccMachineTransport_rootLoginSeesWhatANewSessionWould(t *testing.T) {
	trial{
		playbooks: []string{"machine_root.yml"},
		user:      "root",
		stats:     `\d+ modules ran fast .*; 0 commands fell back to ssh`,
	}.compareOnMachine(t)
}

func TestAccMachineTransport_sudoRecordsNoArguments(t *testing.T) {
	trial{
		playbooks: []string{"machine_sudo_log.yml"},
		stats:     `\d modules ran fast \(\d with become\) .*; 0 commands fell back to ssh`,
	}.compareOnMachine(t)
}

// compareOnMachine is compare with a whole Debian host as a.
func (tr trial) compareOnMachine(t *testing.T) {
	compareTransports(t, func(t *testing.T, transport string) map[string]string {
		p := newProject(t)
		machine, err := p.lab.AddMachine(cmp.Or(os.Getenv("LAB_ROOTFS"), "../../../.tools/rootfs"))
		must(t, err)
		p.copyIn("testdata/transport")
		p.remove("group_vars")
		hosts := map[string]endpoint{"a": {machine.Address, machine.Port}}
		return tr.apply(p, transport, hosts, cmp.Or(tr.user, lab.MachineUser))
	})
}
