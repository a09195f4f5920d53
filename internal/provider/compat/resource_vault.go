package compat

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var _ resource.Resource = (*vaultResource)(nil)

type vaultResource struct{ Provider }

// Vault returns the resource ansible_vault.
func (e Provider) Vault() resource.Resource { return &vaultResource{e} }

func (r *vaultResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ansible_vault"
}

func (r *vaultResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Decrypts a vaulted file into state, for configurations written for the " +
			"`ansible/ansible` provider. Each refresh reads the file again.",
		Attributes: map[string]schema.Attribute{
			"vault_file":          requiredText("The vaulted file's path, from Terraform's directory."),
			"vault_password_file": requiredText("The file that holds the password, or a program that prints it."),
			"vault_id":            text("The vault ID that the password is for."),
			"id": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The same as `vault_file`.",
			},
			"yaml": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The file's content. State holds it in clear text.",
			},
			"args": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The arguments with which `ansible-vault` shows the same content.",
			},
		},
	}
}

func (r *vaultResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}

func (r *vaultResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, req.Plan, &resp.State)...)
}

// Read only warns: state may name files that the configuration has since replaced, and an error would stop that plan.
func (r *vaultResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if err := r.view(ctx, req.State.Raw, &resp.State); err != nil {
		resp.Diagnostics.AddAttributeWarning(path.Root("vault_file"), "Cannot read the vault again",
			tfvalue.Sentence(err)+" yaml keeps its last value. "+
				"Check vault_file and vault_password_file, unless this plan changes them.")
	}
}

func (r *vaultResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

func (r *vaultResource) apply(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) (diags diag.Diagnostics) {
	if err := r.view(ctx, plan.Raw, state); err != nil {
		diags.AddAttributeError(path.Root("vault_file"), "Cannot read the vault",
			tfvalue.Sentence(err)+" Check vault_file and vault_password_file.")
	}
	return diags
}

// view saves a plan or a state with the vault's content, and leaves state alone on an error.
func (r *vaultResource) view(ctx context.Context, object tftypes.Value, state *tfsdk.State) error {
	n := tfvalue.Read(tfvalue.Decode(object))
	file := n.Get("vault_file").String()
	id := n.Get("vault_id").String()
	passwordFile := n.Get("vault_password_file").String()
	content, err := r.Runner.Decrypt(ctx, runner.Vault{File: file, ID: id, PasswordFile: passwordFile})
	if err != nil {
		return err
	}
	results := map[string]any{
		"yaml": AsViewed(content), "args": []string{"view", "--vault-password-file", passwordFile, file},
	}
	if id != "" {
		results["args"] = []string{"view", "--vault-id", id + "@" + passwordFile, file}
	}
	if n.Get("id").IsUnknown() {
		results["id"] = file
	}
	state.Raw = tfvalue.With(object.Type(), object, results)
	return nil
}

// AsViewed returns a plaintext as `ansible-vault view` prints it, which is what the other provider's yaml holds.
func AsViewed(plaintext string) string { return strings.TrimSuffix(plaintext, "\n") + "\n" }
