package provider

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// decodeInventoryJSON decodes a configuration in which the string "?" is unknown. The variable "token" is ignored.
func decodeInventoryJSON(t *testing.T, config string) (*inventoryDecoder, inventory.Inventory, *tfvalue.Reader) {
	t.Helper()
	var value any
	parser := json.NewDecoder(strings.NewReader(config))
	parser.UseNumber()
	if err := parser.Decode(&value); err != nil {
		t.Fatal(config, err)
	}
	decoder, reader := newInventoryDecoder([]string{"token"}, true), new(tfvalue.Reader)
	return decoder, decoder.decode(reader.Root(questionMarksToUnknown(value))), reader
}

func questionMarksToUnknown(value any) any {
	switch value := value.(type) {
	case string:
		if value == "?" {
			return tfvalue.Unknown{}
		}
	case []any:
		for i, item := range value {
			value[i] = questionMarksToUnknown(item)
		}
	case map[string]any:
		for name, item := range value {
			value[name] = questionMarksToUnknown(item)
		}
	}
	return value
}

func TestHosts_giveTheSameInventoryAsBlocks(t *testing.T) {
	_, want, _ := decodeInventoryJSON(t, `{"host_vars": {"a": {"n": "1"}}, "host": [
		{"name": "z"}, {"name": "a", "port": 22, "instance_id": "101", "groups": ["1", "web"], "password": "true"}, {"name": "b"}]}`)
	const z, a = `{"host": [{"name": "z"}], `, `"groups": ["web", "1"], "password": "true", "variables": {"n": "1"}`
	for _, config := range []string{
		z + `"hosts": {"b": {}, "a": {"port": 22, "instance_id": "101", ` + a + `}}}`,
		z + `"hosts": {"b": {"address": null, "groups": null, "variables": null, "name": null},
			"a": {"port": "22\n", "instance_id": 101, "groups": [1, "web"], "password": true, "variables": {"n": "1"}}}}`,
		z + `"hosts": {"a": {"kind": "host", "id": "a", "name": "a", "port": 22, "instance_id": "101", ` + a + `}},
			"inventory": {"kind": "inventory", "hosts": {"b": {}, "a": {"port": "22"}}}}`,
	} {
		_, got, reader := decodeInventoryJSON(t, config)
		if reader.Diagnostics.HasError() || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v\n%v", config, got, want, reader.Diagnostics)
		}
	}
}

func TestHosts_mistakesNameThePlaceAndTheRemedy(t *testing.T) {
	for hosts, want := range map[string]string{
		`["a"]`: "hosts: this must be a map of hosts by name",
		`"all"`: "{ for name in names : name => {} }",
		`{"kind": "host", "name": "a"}`: "hosts: this is one whole resource, not a map of hosts by name; give it in " +
			"inventory",
		`{"a": null}`:       `hosts["a"]: this is null; write {}`,
		`{"a": "10.0.0.1"}`: `hosts["a"]: this must be an object, such as { address = "10.0.0.1" }, and it is a string`,
		`{"a": {"adress": "?"}}`: `hosts["a"]: a host cannot have "adress"; its fields are address, become_password, groups, ` +
			"host_key, instance_id, password, port, private_key, user and variables",
		`{"a": {"id": "i-1"}}`:                                   `cannot have "id"`,
		`{"a": {"kind": "group"}}`:                               `cannot have "kind"`,
		`{"a": {"name": "b"}}`:                                   `hosts["a"].name: the key is the host's name, but this says "b"`,
		`{"a b": {}}`:                                            `hosts["a b"]: the name "a b" holds a space`,
		`{"": {}}`:                                               "the name is empty",
		`{"a": {"address": ""}}`:                                 `hosts["a"].address: for the host "a", the address is empty`,
		`{"a": {"port": "ssh"}}`:                                 `hosts["a"].port: this must be a whole number from 1 to 65535`,
		`{"a": {"port": 0}}`:                                     "from 1 to 65535",
		`{"a": {"groups": "web"}}`:                               `hosts["a"].groups: this must be a list`,
		`{"a": {"groups": ["web", null]}}`:                       "compact()",
		`{"a": {"variables": [1]}}`:                              `hosts["a"].variables: this must be an object of variables`,
		`{"a": {"host_key": "nonsense"}}`:                        `hosts["a"].host_key`,
		`{"a": {"password": ["hunter2"]}}`:                       `hosts["a"].password: this must be a string, and it is a list.`,
		`{"a": {"port": 1}}, "host_vars": {"b": {}}`:             `names the host "b", which is not declared`,
		`{"a": {"port": 1}}, "host": [{"name": "a", "port": 2}]`: `two different values for port, in host[0] and in hosts["a"]`,
	} {
		_, _, reader := decodeInventoryJSON(t, `{"hosts": `+hosts+`}`)
		if len(reader.Diagnostics) != 1 || !strings.Contains(reader.Diagnostics[0].Detail(), want) {
			t.Errorf("%s: got %v, want one error with %q", hosts, reader.Diagnostics, want)
		}
	}
}

func TestInventoryDecoder_tellsWhatIsUnknown(t *testing.T) {
	for _, c := range []struct {
		config, hosts, machines string
		shared                  bool
	}{
		{config: `"hosts": {"a": {"user": "?", "private_key": "?", "password": "?", "variables": {"token": "?"}}}`},
		{config: `"hosts": {"a": {"kind": "host", "id": "?", "name": "?"}}, "group_vars": {"all": {"token": "?"}}`},
		{config: `"hosts": {"a": {"address": "?"}, "b": {}}`, hosts: "a", machines: "a"},
		{config: `"hosts": {"a": {"port": "?"}, "b": {"instance_id": "?"}}`, hosts: "a b", machines: "a b"},
		{config: `"hosts": {"a": "?", "b": {}}`, hosts: "a", machines: "a"},
		{config: `"host": [{"name": "a", "host_key": "?"}]`, machines: "a"},
		{config: `"hosts": {"a": {"groups": ["web", "?"]}}`, hosts: "a"},
		{config: `"hosts": {"a": {"groups": "?"}}, "group": [{"name": "web"}]`, hosts: "a", shared: true},
		{config: `"hosts": {"a": {"variables": "?"}, "b": {"variables": {"x": [{"y": "?"}]}}}`, hosts: "a b"},
		{config: `"hosts": {"a": {"variables": {"x": 1}}, "b": {}}, "host_vars": {"a": {"x": "?"}}`, hosts: "a"},
		{config: `"hosts": {"a": {}, "b": {}}, "host_vars": "?"`, hosts: "a b"},
		{config: `"inventory": [{"kind": "inventory", "hosts": {"a": {"address": "?"}}}]`, hosts: "a", machines: "a"},
		{config: `"hosts": "?", "host_vars": {"a": {"x": 1}}`, shared: true},
		{config: `"host": "?"`, shared: true},
		{config: `"host": [{"name": "?"}]`, shared: true},
		{config: `"group": "?"`, shared: true},
		{config: `"group": [{"name": "?"}]`, shared: true},
		{config: `"group": [{"name": "web", "children": ["?"]}]`, shared: true},
		{config: `"group_vars": "?"`, shared: true},
		{config: `"group_vars": {"web": {"x": "?"}}`, shared: true},
		{config: `"inventory": [{"kind": "group", "name": "web", "variables": "?"}]`, shared: true},
		{config: `"inventory": ["?"]`, shared: true},
	} {
		d, _, reader := decodeInventoryJSON(t, "{"+c.config+"}")
		names := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), " ") }
		if names(d.unknownHosts) != c.hosts || names(d.unknownMachines) != c.machines || d.unknownShared != c.shared {
			t.Errorf("%s: hosts %v, machines %v, shared %v", c.config, d.unknownHosts, d.unknownMachines,
				d.unknownShared)
		}
		if reader.Unknown != (c.hosts != "" || c.shared) || reader.Diagnostics.HasError() {
			t.Errorf("%s: an input that reruns is unknown: %v; %v", c.config, reader.Unknown, reader.Diagnostics)
		}
	}
}
