package acceptance

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The tests have no cloud's provider, so they serve stand-ins. These can plan, and know only the arguments and
// attributes below: before you add one, look it up in the real provider's documentation.
var standInSources = []string{"hashicorp/aws", "hashicorp/tls", "bpg/proxmox"}

func standInSchemas() map[string]schema.Schema {
	type attributes = map[string]schema.Attribute
	type blocks = map[string]schema.Block
	required, optional := schema.StringAttribute{Required: true}, schema.StringAttribute{Optional: true}
	computed := schema.StringAttribute{Computed: true}
	list := schema.ListAttribute{Optional: true, Computed: true, ElementType: types.StringType}
	block := func(a attributes, b blocks) schema.Block {
		return schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: a, Blocks: b}}
	}
	return map[string]schema.Schema{
		"tls_private_key": {Attributes: attributes{
			"algorithm": required, "public_key_openssh": computed,
			"private_key_openssh": schema.StringAttribute{Computed: true, Sensitive: true},
		}},
		"aws_key_pair": {Attributes: attributes{"public_key": required, "key_name": computed}},
		"aws_instance": {Attributes: attributes{
			"ami": optional, "instance_type": optional, "key_name": optional, "vpc_security_group_ids": list,
			"id": computed, "public_ip": computed,
		}},
		"proxmox_virtual_environment_vm": {
			Attributes: attributes{"name": optional, "node_name": required, "mac_addresses": list},
			Blocks: blocks{
				"clone": block(attributes{"vm_id": schema.Int64Attribute{Required: true}}, nil),
				"initialization": block(nil, blocks{
					"ip_config": block(nil,
						blocks{"ipv4": block(attributes{"address": optional, "gateway": optional}, nil)}),
					"user_account": block(attributes{"username": optional, "keys": list}, nil),
				}),
			},
		},
	}
}

// Started through a link that has a provider's name, the test binary is the stand-in.
func init() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-") {
		options := providerserver.ServeOpts{Address: "example.com/test/stand-in"}
		if err := providerserver.Serve(context.Background(), func() provider.Provider { return standIn{} },
			options); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}

type standIn struct{}

func (standIn) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse)    {}
func (standIn) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse)          {}
func (standIn) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}
func (standIn) DataSources(context.Context) []func() datasource.DataSource                        { return nil }

func (standIn) Resources(context.Context) (all []func() resource.Resource) {
	for name, s := range standInSchemas() {
		all = append(all, func() resource.Resource { return standInResource{name: name, schema: s} })
	}
	return all
}

type standInResource struct {
	resource.Resource // A first plan calls none of its other methods.
	name              string
	schema            schema.Schema
}

func (r standInResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.name
}

func (r standInResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
}

func (p *project) useStandIns() {
	self, err := os.Executable()
	must(p.t, err)
	overrides := "dev_overrides {\n"
	for _, source := range standInSources {
		must(p.t, os.Symlink(self, filepath.Join(p.home, "terraform-provider-"+filepath.Base(source))))
		overrides += fmt.Sprintf("%q = %q\n", source, p.home)
	}
	config := filepath.Join(p.home, "cli.tfrc")
	p.write(config, strings.Replace(p.read(cliConfig), "dev_overrides {\n", overrides, 1))
	p.env = append(p.env, "TF_CLI_CONFIG_FILE="+config)
}

func TestAccExample_cloudExamplesParse(t *testing.T) {
	t.Parallel()
	for dir, c := range map[string]struct{ right, wrong, want string }{
		"aws":     {"vm.public_ip", "vm.public_address", `"public_address"`},
		"proxmox": {"instance_id =", "instance =", `a host cannot have "instance"`},
	} {
		t.Run(dir, func(t *testing.T) {
			e := newExample(t, dir)
			e.useStandIns()
			e.env = append(e.env, "TF_VAR_ami=ami-1", "TF_VAR_security_group_id=sg-1", "TF_VAR_template_id=100")
			e.contains(e.planChanges(), "ansible_run.site will be created", "web-2 = {")
			e.contains(e.exec("ansible-playbook", "--syntax-check", "-i", "web,", "site.yml"), "playbook: site.yml")

			e.write("main.tf", strings.Replace(e.read("main.tf"), c.right, c.wrong, 1))
			e.planFails(c.want)
		})
	}
}
