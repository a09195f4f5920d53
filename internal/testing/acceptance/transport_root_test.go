//go:build root

package acceptance

import (
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccTransport_passwordlessSudoIsFast(t *testing.T) {
	trial{
		playbooks:      []string{"sudo.yml"},
		ownModuleUtils: true,
		options:        lab.Options{Accounts: true},
		journal:        "sudo\n",
		stats:          `6 modules ran fast \(6 with become\) in 1 sessions; 0 commands fell back to ssh`,
		after:          func(p *project, _ string) { p.wantNothingOnHost("a") },
	}.compare(t)
}

func TestAccTransport_becomeGivesTheSameResults(t *testing.T) {
	trial{
		playbooks: []string{"become.yml"},
		options:   lab.Options{Accounts: true},
		failing:   []string{"With a wrong password", "With no password", "It is withdrawn"},
		journal:   "password 1\npassword 2\nsu\nwithdrawn\n",
		stats: `11 modules ran fast \(8 with become\) in \d sessions; 4 commands fell back to ssh ` +
			`\(become other than plain sudo: 1; sudo did not start the command: \d; sudo did not start without a terminal: \d\)`,
		after: func(p *project, _ string) {
			seen, _ := p.taskResults()
			p.contains(seen["task 09 on a (Sudo has it at once)"], "lab-new")
			p.lacks(seen["task 10 on a (The login does not)"], "lab-new")
			p.contains(seen["task 11 on a (Now it does)"], "lab-new")
		},
	}.compare(t)
}
