package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

const otherSource = "registry.terraform.io/ansible/ansible"

func compatFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "compat", name))
	must(t, err)
	return string(content)
}

// inheritedProject has the other provider's configuration and state, with their host at web1 of the lab.
// Its playbook records runs, and no resource is in state under our address yet.
func inheritedProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, "web1")
	p.copyIn("testdata/compat/project")
	host := p.hosts["web1"]
	toLab := strings.NewReplacer("127.0.2.1", host.Address, "24100", strconv.Itoa(host.Port), "labuser", p.lab.User)
	p.write("main.tf", toLab.Replace(p.read("main.tf")))
	p.write("terraform.tfstate", toLab.Replace(compatFile(t, "state.json")))
	p.write("playbook.yml", recordingPlaybook)
	p.write("ansible.cfg", "[defaults]\nprivate_key_file = "+p.lab.KeyFile+"\n")
	return p
}

func (p *project) replaceProvider() {
	p.t.Helper()
	p.exec(cli, "state", "replace-provider", "-auto-approve", otherSource, source)
}

func (p *project) replaceInConfig(old, replacement string) {
	p.t.Helper()
	p.contains(p.read("main.tf"), old)
	p.write("main.tf", strings.Replace(p.read("main.tf"), old, replacement, 1))
}

func TestAccCompat_changeOfSourceRunsNothingAndChangesNoValue(t *testing.T) {
	p := inheritedProject(t)
	// The CLI only wants a provider installed at the address in state. Ours stands in for the other,
	// under a short address because OpenTofu looks for it in its own registry.
	dir := filepath.Dir(providerBinary)
	p.write("cli.tfrc", fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n    %q = %q\n  }\n}\n",
		source, dir, "ansible/ansible", dir))
	p.env = []string{"TF_CLI_CONFIG_FILE=" + p.path("cli.tfrc")}

	// The CLI marks the vault's value anew, since it has moved from a map to an object.
	p.lacks(p.contains(p.planChanges(), "0 to add, 1 to change, 0 to destroy", "ansible_host.web1 will be updated",
		"The value is unchanged"),
		"from vault", `" ->`, "Changes to Outputs")
	p.applyPlan()
	p.lacks(p.read("terraform.tfstate"), otherSource)
	p.checkState(statecheck.ExpectSensitiveValue("ansible_host.web1", tfjsonpath.New("variables").AtMapKey("hello")))
	p.env = nil
	p.planEmpty()
	p.wantRuns("web1")

	p.replaceInConfig(`greeting = "hello world"`, `note = "edited"`)
	p.apply()
	p.wantRuns("web1", "edited")
}

func TestAccCompat_inheritedHostsPlanEmptyAndFeedARun(t *testing.T) {
	p := inheritedProject(t)
	// The same host, had none of its variables been sensitive.
	p.replaceInConfig("yamldecode(ansible_vault.secrets.yaml).hello", `"from vault"`)
	var state map[string]any
	must(t, json.Unmarshal([]byte(p.read("terraform.tfstate")), &state))
	for _, entry := range state["resources"].([]any) {
		if resource := entry.(map[string]any); resource["type"] == "ansible_host" {
			resource["instances"].([]any)[0].(map[string]any)["sensitive_attributes"] = []any{}
		}
	}
	encoded, err := json.Marshal(state)
	must(t, err)
	p.write("terraform.tfstate", string(encoded))
	p.replaceProvider()
	p.planEmpty()

	p.write("site.yml", play(saveJSON("seen", "[hello, http_port, group_names]")))
	p.write("run.tf", expand(`
resource "ansible_run" "site" {
  playbook  = "site.yml"
  inventory = [ansible_host.web1, ansible_group.web]
  SSH
}`))
	p.apply()
	p.wantJSON("web1", "seen", `["from vault", "8080", ["web"]]`)

	// An edit gives the variables their types, which count from then on.
	p.replaceInConfig("{ http_port = 8080 }", "{ http_port = 8081 }")
	p.apply()
	p.wantJSON("web1", "seen", `["from vault", 8081, ["web"]]`)
	p.replaceInConfig("{ http_port = 8081 }", `{ http_port = "8081" }`)
	p.planReruns(site, `8081 -> "8081"`)
	p.wantRuns("web1")
}

func TestAccCompat_ownHostTellsAStringFromANumber(t *testing.T) {
	p := newProject(t)
	p.config("resource \"ansible_host\" \"a\" {\n  name = \"a\"\n  variables = { n = \"1\" }\n}\n")
	p.apply()
	p.replaceInConfig(`"1"`, "1")
	p.contains(p.planChanges(), `"1" -> 1`)
}

func TestAccCompat_inheritedVariablesMayBeUnknownOrAMap(t *testing.T) {
	p := inheritedProject(t)
	p.replaceProvider()
	p.write("late.tf", `resource "terraform_data" "port" { input = 8080 }`)
	p.replaceInConfig("{ http_port = 8080 }", "{ http_port = terraform_data.port.output }")
	p.replaceInConfig("variables = {\n", "variables = tomap({\n")
	p.replaceInConfig(".hello\n  }", ".hello\n  })")
	p.lacks(p.apply(), "from vault")
	p.checkState(
		p.has("ansible_group.web", "variables", `{"http_port": 8080}`),
		statecheck.ExpectSensitiveValue("ansible_host.web1", tfjsonpath.New("variables").AtMapKey("hello")),
	)
	p.planEmpty()
	p.wantRuns("web1")
}

func TestAccCompat_movedPlaybookIsAdoptedWithoutRunning(t *testing.T) {
	p := inheritedProject(t)
	p.replaceProvider()
	p.site("")
	p.write("site.yml", recordingPlaybook)
	p.write("moved.tf", "moved {\n  from = ansible_playbook.ping\n  to = ansible_run.site\n}\n")
	p.planChanges()
	p.checkPlan(plancheck.ExpectResourceAction(site, plancheck.ResourceActionUpdate))
	p.applyPlan()
	p.checkState(p.has(site, "status", `"adopted"`))
	p.planEmpty()
	p.wantRuns("web1")

	p.write("site.yml", recordingPlaybook+"# edited\n")
	p.apply()
	p.wantRuns("web1", "ran")
}

func TestAccCompat_inventoryJSONIsTheSameByteForByte(t *testing.T) {
	p := newProject(t)
	p.copyIn("testdata/compat/inventory")
	p.apply()
	for name, want := range map[string]string{"none": "{}", "odd": p.read("odd.json")} {
		if got := p.state().Values.Outputs[name].Value; got != want {
			t.Errorf("%s = %s, want %s", name, got, want)
		}
	}
}

func TestAccCompat_schemasAreTheOtherProviders(t *testing.T) {
	p := newProject(t)
	var ours, theirs tfjson.ProviderSchemas
	must(t, json.Unmarshal([]byte(p.exec(cli, "providers", "schema", "-json")), &ours))
	must(t, json.Unmarshal([]byte(compatFile(t, "schema.json")), &theirs))
	got, want := ours.Schemas[source], theirs.Schemas[otherSource]
	// It has since given a host the vars that a group has.
	for group := want.DataSourceSchemas["ansible_inventory"].Block.NestedBlocks["group"]; group != nil; {
		group.Block.NestedBlocks["host"].Block.Attributes["vars"] = group.Block.Attributes["vars"]
		group = group.Block.NestedBlocks["group"]
	}
	sameBlock(t, "ansible_playbook", got.ResourceSchemas["ansible_playbook"].Block,
		want.ResourceSchemas["ansible_playbook"].Block)
	sameBlock(t, "ansible_vault", got.ResourceSchemas["ansible_vault"].Block,
		want.ResourceSchemas["ansible_vault"].Block)
	sameBlock(t, "ansible_inventory", got.DataSourceSchemas["ansible_inventory"].Block,
		want.DataSourceSchemas["ansible_inventory"].Block)
	sameBlock(t, "ansible_playbook_run", got.ActionSchemas["ansible_playbook_run"].Block,
		want.ActionSchemas["ansible_playbook_run"].Block)
}

// defaulted lists the attributes that have a default, which the framework wants computed and the old SDK did not.
var defaulted = []string{
	"ansible_playbook_binary", "check_mode", "diff_mode", "force_handlers", "ignore_playbook_failure", "replayable",
	"verbosity",
}

func sameBlock(t *testing.T, place string, got, want *tfjson.SchemaBlock) {
	t.Helper()
	names := func(b *tfjson.SchemaBlock) string {
		return fmt.Sprint(slices.Sorted(maps.Keys(b.Attributes)), slices.Sorted(maps.Keys(b.NestedBlocks)))
	}
	if names(got) != names(want) {
		t.Fatalf("%s has %s, want %s", place, names(got), names(want))
	}
	shape := func(a *tfjson.SchemaAttribute) string {
		return fmt.Sprintf("%#v required=%t optional=%t computed=%t sensitive=%t", a.AttributeType, a.Required,
			a.Optional, a.Computed, a.Sensitive)
	}
	for name, wanted := range want.Attributes {
		wanted.Computed = wanted.Computed || place == "ansible_playbook" && slices.Contains(defaulted, name)
		if attribute := got.Attributes[name]; shape(attribute) != shape(wanted) || attribute.Description == "" {
			t.Errorf("%s.%s is %s %q, want %s and a description", place, name, shape(attribute), attribute.Description,
				shape(wanted))
		}
	}
	for name, wanted := range want.NestedBlocks {
		if mode := got.NestedBlocks[name].NestingMode; mode != wanted.NestingMode {
			t.Errorf("%s.%s nests as a %s, want a %s", place, name, mode, wanted.NestingMode)
		}
		sameBlock(t, place+"."+name, got.NestedBlocks[name].Block, wanted.Block)
	}
}

func TestAccCompat_stateWithTypedVariablesMigratesWithNoRun(t *testing.T) {
	p := newProject(t)
	p.copyIn("testdata/compat/typed")
	p.replaceProvider()
	p.planEmpty()
	p.apply()
	p.checkState(p.has("ansible_host.web1", "kind", `"host"`),
		p.has("ansible_host.web1", "variables/ports", "[80,443]"))
	p.lacks(p.exec("ls"), "ran")

	p.replaceInConfig("[80, 443]", "[80]")
	p.replaceInConfig("8080", `"8080"`)
	p.contains(p.planChanges(), "- 443", `8080 -> "8080"`)
}

func TestAccCompat_hostsOfTheInventoryTakeVars(t *testing.T) {
	p := newProject(t)
	configure := func(vars string) {
		p.config(`
data "ansible_inventory" "i" {
  group {
    name = "web"
    host {
      name         = "a"
      ansible_user = "u"
      vars         = ` + vars + `
    }
  }
}
output "json" { value = nonsensitive(data.ansible_inventory.i.json) }`)
	}
	configure(`{ tier = "front", Port = 80 }`)
	p.apply()
	p.checkState(p.hasOutput("json",
		strconv.Quote(`{"web":{"children":{},"hosts":{"a":{"Port":"80","ansible_user":"u","tier":"front"}}}}`)))
	configure(`{ ansible_user = "other" }`)
	p.planFails("ansible_user is set too")
}
