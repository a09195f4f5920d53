package steps

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

// After each step that applies, the library also checks that the next plan is empty.

func has(address, attribute, want string) []statecheck.StateCheck {
	return []statecheck.StateCheck{
		statecheck.ExpectKnownValue(address, tfjsonpath.New(attribute), knownvalue.StringExact(want)),
	}
}

func run(name, word string) string {
	return fmt.Sprintf(`
resource "ansible_run" %q {
  playbook   = "${local.dir}/up.yml"
  hosts      = { web-1 = local.host }
  extra_vars = { word = %q }
  on_destroy { playbook = "${local.dir}/down.yml" }
}
`, name, word)
}

func TestAccRun_life(t *testing.T) {
	s := newSite(t)
	resource.Test(t, resource.TestCase{
		ExternalProviders: provider,
		Steps: []resource.TestStep{
			{
				Config:            s.config(run("site", "created")),
				ConfigStateChecks: has("ansible_run.site", "status", "changed"),
				Check:             s.hasWords("created"),
			},
			{Config: s.config(run("site", "created")), PlanOnly: true},
			{
				Config:           s.config(run("site", "updated")),
				ConfigPlanChecks: plans(plancheck.ResourceActionUpdate, "ansible_run.site"),
				Check:            s.hasWords("created updated"),
			},
			{
				PreConfig:        func() { s.writePlaybook(t, "up.yml", "edited") },
				Config:           s.config(run("site", "updated")),
				ConfigPlanChecks: plans(plancheck.ResourceActionUpdate, "ansible_run.site"),
				Check:            s.hasWords("created updated edited"),
			},
			{
				Config: s.config(run("renamed", "updated") +
					moved("ansible_run.site", "ansible_run.renamed")),
				ConfigPlanChecks: plans(plancheck.ResourceActionNoop, "ansible_run.renamed"),
				Check:            s.hasWords("created updated edited"),
			},
			{
				Taint:            []string{"ansible_run.renamed"},
				Config:           s.config(run("renamed", "updated")),
				ConfigPlanChecks: plans(plancheck.ResourceActionReplace, "ansible_run.renamed"),
				Check:            s.hasWords("created updated edited down edited"),
			},
		},
		CheckDestroy: s.hasWords("created updated edited down edited down"),
	})
}

func TestAccRun_adoptsHosts(t *testing.T) {
	const importBlock = "import {\n  to = ansible_run.site\n  id = \"adopt\"\n}\n"
	for name, way := range map[string]struct{ before, with string }{
		"import": {"", importBlock},
		"moved":  {`resource "terraform_data" "site" {}`, moved("terraform_data.site", "ansible_run.site")},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			resource.Test(t, resource.TestCase{
				ExternalProviders: provider,
				Steps: []resource.TestStep{
					{Config: s.config(way.before)},
					{
						Config:            s.config(run("site", "adopted") + way.with),
						ConfigStateChecks: has("ansible_run.site", "status", "adopted"),
						Check:             s.hasWords(""),
					},
					{Config: s.config(run("site", "updated")), Check: s.hasWords("updated")},
					{
						ResourceName: "ansible_run.site", ImportState: true, ImportStateId: "web-1",
						ExpectError: regexp.MustCompile("Invalid import ID"),
					},
				},
				CheckDestroy: s.hasWords("updated down"),
			})
		})
	}
}

func TestAccHostGroupAndInventory_life(t *testing.T) {
	s := newSite(t)
	declare := func(name, word string) string {
		return s.config(fmt.Sprintf(`
resource "ansible_host" %[1]q {
  name    = "web-1"
  address = local.host.address
  port    = local.host.port
  groups  = ["web"]
}
resource "ansible_group" %[1]q {
  name      = "web"
  variables = { word = %[2]q }
}
resource "ansible_inventory" %[1]q {
  inventory = [ansible_host.%[1]s, ansible_group.%[1]s]
}
resource "ansible_run" "site" {
  playbook  = "${local.dir}/up.yml"
  inventory = ansible_inventory.%[1]s
  on_destroy { playbook = "${local.dir}/down.yml" }
}
`, name, word))
	}
	renamed, moves := []string{"ansible_host.b", "ansible_group.b", "ansible_inventory.b"}, ""
	for _, address := range renamed {
		moves += moved(strings.Replace(address, ".b", ".a", 1), address)
	}
	resource.Test(t, resource.TestCase{
		ExternalProviders: provider,
		Steps: []resource.TestStep{
			{
				Config:            declare("a", "created"),
				ConfigStateChecks: has("ansible_host.a", "kind", "host"),
				Check:             s.hasWords("created"),
			},
			{
				Config:           declare("a", "updated"),
				ConfigPlanChecks: plans(plancheck.ResourceActionUpdate, "ansible_group.a", "ansible_inventory.a"),
				Check:            s.hasWords("created updated"),
			},
			{
				Config:           declare("b", "updated") + moves,
				ConfigPlanChecks: plans(plancheck.ResourceActionNoop, renamed...),
			},
			{
				Taint:            renamed,
				Config:           declare("b", "updated"),
				ConfigPlanChecks: plans(plancheck.ResourceActionReplace, renamed...),
				Check:            s.hasWords("created updated"),
			},
		},
		CheckDestroy: s.hasWords("created updated down"),
	})
}

// These are the two resources of the ansible/ansible provider.
func TestAccPlaybookAndVault_life(t *testing.T) {
	s := newSite(t)
	for name, content := range map[string]string{
		"password": "a-password", "a.yml": "word: created", "b.yml": "word: updated",
	} {
		must(t, os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600))
	}
	encrypt := exec.Command("ansible-vault", "encrypt", "--vault-password-file=password", "a.yml", "b.yml")
	encrypt.Dir = s.Dir
	must(t, encrypt.Run())
	declare := func(name, vault string) string {
		return s.config(fmt.Sprintf(`
resource "ansible_vault" %[1]q {
  vault_file          = "${local.dir}/%[2]s"
  vault_password_file = "${local.dir}/password"
}
resource "ansible_playbook" %[1]q {
  name       = local.host.address
  playbook   = "${local.dir}/up.yml"
  replayable = false
  extra_vars = { ansible_port = local.host.port, word = yamldecode(ansible_vault.%[1]s.yaml).word }
}
`, name, vault))
	}
	renamed := []string{"ansible_vault.b", "ansible_playbook.b"}
	moves := moved("ansible_vault.a", renamed[0]) + moved("ansible_playbook.a", renamed[1])
	resource.Test(t, resource.TestCase{
		ExternalProviders: provider,
		Steps: []resource.TestStep{
			{Config: declare("a", "a.yml"), Check: s.hasWords("created")},
			{
				Config:            declare("a", "b.yml"),
				ConfigStateChecks: has("ansible_vault.a", "yaml", "word: updated\n"),
				Check:             s.hasWords("created updated"),
			},
			{Config: declare("b", "b.yml") + moves, ConfigPlanChecks: plans(plancheck.ResourceActionNoop, renamed...)},
			{
				Taint:            renamed,
				Config:           declare("b", "b.yml"),
				ConfigPlanChecks: plans(plancheck.ResourceActionReplace, renamed...),
				Check:            s.hasWords("created updated updated"),
			},
		},
		CheckDestroy: s.hasWords("created updated updated"),
	})
}
