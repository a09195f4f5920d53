package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

var _ datasource.DataSource = inventoryDataSource{}

// groupLevels is how deep group blocks nest.
const groupLevels = 3

// hostVariables are in the order of the other provider's JSON. Ours is the same byte for byte,
// so that nothing which was made from it changes.
var hostVariables = []struct{ name, description string }{
	{"ansible_connection", "The connection plugin, such as `ssh` or `local`."},
	{"ansible_host", "The host name or IP address to connect to. Defaults to `name`."},
	{"ansible_port", "The port to connect to."},
	{"ansible_user", "The user to log in as."},
	{"ansible_password", "The password to log in with."},
	{"ansible_private_key_file", "The path of the private key to log in with."},
	{"ansible_ssh_common_args", "More arguments for `ssh`, `sftp` and `scp`."},
	{"ansible_sftp_extra_args", "More arguments for `sftp` alone."},
	{"ansible_scp_extra_args", "More arguments for `scp` alone."},
	{"ansible_ssh_extra_args", "More arguments for `ssh` alone."},
	{"ansible_ssh_pipelining", "Turns pipelining on. `false` is the same as not set."},
	{"ansible_ssh_executable", "The program to run in place of `ssh`."},
	{"ansible_become", "Runs tasks as another user. `false` is the same as not set."},
	{"ansible_become_method", "How to become that user, such as `sudo`."},
	{"ansible_become_user", "The user to become."},
	{"ansible_become_password", "The password for the become method."},
	{"ansible_become_exe", "The become method's program."},
	{"ansible_become_flags", "The arguments of the become method's program."},
	{"ansible_shell_type", "The family of the host's shell, such as `csh`."},
	{"ansible_python_interpreter", "The path of Python on the host."},
	{"ansible_shell_executable", "The path of the shell that Ansible uses on the host."},
}

type inventoryDataSource struct{}

// Inventory returns the data source ansible_inventory.
func Inventory() datasource.DataSource { return inventoryDataSource{} }

func (inventoryDataSource) Metadata(
	_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse,
) {
	resp.TypeName = "ansible_inventory"
}

func (inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Writes an inventory as JSON, for configurations written for the `ansible/ansible` " +
			"provider. In a new one, use the resource `ansible_inventory`.",
		Attributes: map[string]schema.Attribute{
			"json": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The inventory, passwords included, as Ansible's YAML inventory plugin reads it.",
			},
		},
		Blocks: map[string]schema.Block{"group": groupBlock(1)},
	}
}

func groupBlock(level int) schema.Block {
	blocks := map[string]schema.Block{"host": hostBlock()}
	if level < groupLevels {
		blocks["group"] = groupBlock(level + 1)
	}
	return schema.ListNestedBlock{
		MarkdownDescription: "A group. Of two with the same name and parent, the last is used.",
		NestedObject: schema.NestedBlockObject{Blocks: blocks, Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{Required: true, MarkdownDescription: "The group's name."},
			"vars": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "The group's variables, as strings.",
			},
		}},
	}
}

func hostBlock() schema.Block {
	attributes := map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "The host's name in the inventory."},
		"vars": schema.MapAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: "More variables of the host, as strings. None may repeat an argument that is set.",
		},
	}
	for _, v := range hostVariables {
		switch v.name {
		case "ansible_port":
			attributes[v.name] = schema.Int64Attribute{Optional: true, MarkdownDescription: v.description}
		case "ansible_become", "ansible_ssh_pipelining":
			attributes[v.name] = schema.BoolAttribute{Optional: true, MarkdownDescription: v.description}
		default:
			attributes[v.name] = schema.StringAttribute{
				Optional: true, Sensitive: inventory.IsCredential(v.name),
				MarkdownDescription: v.description,
			}
		}
	}
	return schema.ListNestedBlock{
		MarkdownDescription: "A host in the group.", NestedObject: schema.NestedBlockObject{Attributes: attributes},
	}
}

func (inventoryDataSource) Read(_ context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	reader := new(tfvalue.Reader)
	encoded, err := json.Marshal(groups(reader.Root(tfvalue.Decode(req.Config.Raw)), 1))
	resp.Diagnostics.Append(reader.Diagnostics...)
	if err != nil {
		resp.Diagnostics.AddError("Cannot write the inventory", tfvalue.Sentence(err))
		return
	}
	resp.State.Raw = tfvalue.With(req.Config.Raw.Type(), req.Config.Raw, map[string]any{"json": string(encoded)})
}

// groups returns the group blocks of a parent, by name.
func groups(parent tfvalue.Node, level int) map[string]any {
	all := map[string]any{}
	for _, n := range parent.Get("group").Items() {
		group, hosts := map[string]any{}, map[string]json.RawMessage{}
		// Every level but the last has children, even if there are none.
		if level < groupLevels {
			group["children"] = groups(n, level+1)
		}
		for _, host := range n.Get("host").Items() {
			hosts[host.Get("name").String()] = hostJSON(host)
			group["hosts"] = hosts
		}
		if vars := n.Get("vars").StringMap(); len(vars) > 0 {
			group["vars"] = vars
		}
		all[n.Get("name").String()] = group
	}
	return all
}

func hostJSON(host tfvalue.Node) json.RawMessage {
	var fields []string
	values := map[string]any{}
	for _, v := range hostVariables {
		switch value := host.Get(v.name).Value; value {
		case nil, "", false, json.Number("0"):
		default:
			encoded, _ := json.Marshal(value) // It is a string, a bool or a whole number.
			fields = append(fields, fmt.Sprintf("%q:%s", v.name, encoded))
			values[v.name] = value
		}
	}
	for name, value := range host.Get("vars").Entries() {
		if values[name] != nil {
			value.Fail("Conflicting attributes", fmt.Errorf("the host's %s is set too; keep one of them", name))
		}
		values[name] = value.Value
	}
	if len(values) > len(fields) { // With vars, the other provider sorts all the names.
		encoded, _ := json.Marshal(values) // They are JSON's own types.
		return encoded
	}
	return json.RawMessage("{" + strings.Join(fields, ",") + "}")
}
