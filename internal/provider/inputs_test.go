package provider

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

func runType(t *testing.T, o owner) tftypes.Object {
	attributes, blocks := runSchema(o)
	return schema.Schema{Attributes: attributes, Blocks: blocks}.Type().TerraformType(t.Context()).(tftypes.Object)
}

// filled returns a value in which every block and nested attribute has one element, and notes the attributes' places.
func filled(kind tftypes.Type, place string, places map[string]bool) any {
	switch kind := kind.(type) {
	case tftypes.Object:
		object := map[string]any{}
		for name, attribute := range kind.AttributeTypes {
			places[strings.TrimPrefix(place+"."+name, ".")] = true
			object[name] = filled(attribute, place+"."+name, places)
		}
		return object
	case tftypes.List:
		return []any{filled(kind.ElementType, place, places)}
	case tftypes.Map:
		return map[string]any{"key": filled(kind.ElementType, place, places)}
	}
	return map[bool]any{true: "text"}[kind.Is(tftypes.String)]
}

var elementStep = regexp.MustCompile(`\[[^\]]*\]`)

func tracingReader(read map[string]bool) *tfvalue.Reader {
	return &tfvalue.Reader{OnGet: func(at path.Path) { read[elementStep.ReplaceAllString(at.String(), "")] = true }}
}

func TestSchemas_everyAttributeIsReadAndEveryNameThatIsReadExists(t *testing.T) {
	// Blocks share their decoding with ansible_host and ansible_group, and a bastion's with the ssh block.
	declared := map[string]bool{"host.variables": true, "group.variables": true, "ssh.bastion.passphrase_wo": true}
	read := map[string]bool{}
	for _, o := range []owner{forResource, forAction, forEphemeral, forDataSource} {
		config, _ := readRun(tracingReader(read), filled(runType(t, o), "", declared))
		loadRecord(config.root)
	}
	var resp provider.SchemaResponse
	new(ansibleProvider).Schema(t.Context(), provider.SchemaRequest{}, &resp)
	ofProvider, readOfProvider := map[string]bool{}, map[string]bool{}
	decodeProvider(tracingReader(readOfProvider).Root(
		filled(resp.Schema.Type().TerraformType(t.Context()), "", ofProvider)))

	for place := range declared {
		if !read[place] && place != "pending_handlers" { // It is made from handler_notifications.
			t.Errorf("%s of ansible_run is never read", place)
		}
	}
	for place := range ofProvider {
		if !readOfProvider[place] {
			t.Errorf("%s of the provider is never read", place)
		}
	}
	for place := range read {
		if !declared[place] {
			t.Errorf("%s is read, and no ansible_run has it", place)
		}
	}
	for place := range readOfProvider {
		if !ofProvider[place] && (!strings.HasSuffix(place, "_wo") || !declared[place]) {
			t.Errorf("%s is read, and the provider does not have it", place)
		}
	}
}

// otherValues has, as JSON, a value for each input that differs from that in baseConfig.
var otherValues = map[string]string{
	"host": `[{"name": "new"}]`, "hosts": `{"web-1": {"groups": ["web"]}, "new": {}}`,
	"group":     `[{"name": "p", "children": ["web"]}]`,
	"host_vars": `{"web-1": {"a": null}}`, "group_vars": `{"all": {"a": 1}}`, "inventory": `"new"`,
	"use_configured_inventory": `true`,
	"limit":                    `["all"]`, "tags": `["all"]`, "skip_tags": `["x"]`, "become": `false`,
	"become_user": `"x"`, "become_method": `"su"`,
	"environment": `{"A": "b"}`, "extra_args": `["-v"]`, "extra_vars": `{"a": 1}`, "secret_vars": `{"a": "b"}`,
	"secret_vars_wo_version": `2`, "triggers": `false`, "controller": `{"image": "other"}`,
	"output_files": `{"a": {"host": "web-1", "path": "/a"}}`,

	"playbook": `"other.yml"`, "playbook_content": `"[]"`, "working_dir": `"other"`, "var_files": `["a.yml"]`,
	"inventory_files": `["hosts"]`, "requirements_file": `"requirements.yml"`,

	"watch": `["*.c"]`, "ignore_files": `["*.log"]`, "ignore_vars": `["a"]`, "detect_drift": `true`,

	"name": `"other"`, "ssh": `{"user": "x", "port": 2}`, "timeouts": `{"update": "1h"}`,
	"on_destroy":      `{"playbook": "down.yml"}`,
	"on_host_removed": `{"playbook": "down.yml"}`, "secret_vars_wo": `{"a": "b"}`, "vault_passwords": `{"a": "b"}`,
	"vault_passwords_wo": `{"a": "b"}`, "vault_password_file": `"pass"`, "forks": `2`, "slices": `2`, "verbosity": `1`,
	"diff_mode":      `true`,
	"force_handlers": `true`, "on_failure": `"continue"`, "on_unreachable": `"continue"`, "retries": `1`,
	"retry_delay":    `"1s"`,
	"allow_no_hosts": `true`, "rerun_hosts": `"changed"`, "preview": `true`, "stable_outputs": `true`,
	"record_results": `"failed"`,
}

func fromJSON(t *testing.T, text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return value
}

func baseConfig(t *testing.T, name string, value any) *runConfig {
	config := fromJSON(t, `{"playbook": "site.yml", "hosts": {"web-1": {"groups": ["web"]}}}`).(map[string]any)
	if name == "playbook_content" {
		delete(config, "playbook")
	}
	config[name] = value
	decoded, diags := decodeRun(config)
	if diags.HasError() {
		t.Fatalf("%s: %v", name, diags)
	}
	return decoded
}

func TestInputs_haveTheEffectThatTheirRowSays(t *testing.T) {
	inputs := maps.Clone(runType(t, forResource).AttributeTypes)
	maps.DeleteFunc(inputs, func(name string, _ tftypes.Type) bool {
		return joined(runResults(), resourceResults())[name] != nil
	})
	if got, want := slices.Sorted(maps.Keys(converge.Inputs)), slices.Sorted(maps.Keys(inputs)); !slices.Equal(got,
		want) {
		t.Fatalf("converge.Inputs has %v, and the schema %v", got, want)
	}
	base, c := baseConfig(t, "name", nil).spec, converge.Converger{Runner: &runner.Runner{Root: "/project"}}
	for name, input := range converge.Inputs {
		other := baseConfig(t, name, fromJSON(t, otherValues[name])).spec
		before, _ := json.Marshal([]any{base.Digests().Shared, base.Digests().Hosts})
		after, _ := json.Marshal([]any{other.Digests().Shared, other.Digests().Hosts})
		if differs := string(before) != string(after); differs != (input.Effect == converge.Reruns) {
			t.Errorf("with another %s, the digests differ: %v", name, differs)
		}
		if moved := !c.SameFiles(base, other); moved != (input.Effect == converge.NamesFiles) {
			t.Errorf("with another %s, the files differ: %v", name, moved)
		}
		unknown := baseConfig(t, name, tfvalue.Unknown{}).unknown
		if counts := unknown.Shared || unknown.HostSet ||
			len(unknown.Hosts) > 0; counts != (input.Effect != converge.NoRerun) {
			t.Errorf("an unknown %s counts: %v", name, counts)
		}
	}
}

func TestInputs_standInTheRightColumnOfTheGuide(t *testing.T) {
	guide, err := os.ReadFile("../../templates/guides/reruns.md")
	_, table, _ := strings.Cut(string(guide), "| A change reruns |")
	table, _, _ = strings.Cut(table, "\n\n")
	var reruns, others string
	for line := range strings.Lines(table) {
		if cells := strings.Split(line, "|"); len(cells) == 4 {
			reruns, others = reruns+cells[1], others+cells[2]
		}
	}
	for name, input := range converge.Inputs {
		column := others
		if input.Effect == converge.Reruns || input.Effect == converge.NamesFiles {
			column = reruns
		}
		if !strings.Contains(column, "`"+name+"`") {
			t.Errorf("%s is not in its column (%v)", name, err)
		}
	}
}
