package compat

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

var _ interface {
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
} = (*playbookResource)(nil)

// failedKey is in private state from a failed update until one succeeds.
const failedKey = "failed"

var playbookResults = []string{"ansible_playbook_stdout", "ansible_playbook_stderr", "args"}

type playbookResource struct{ Provider }

// Playbook returns the resource ansible_playbook.
func (e Provider) Playbook() resource.Resource { return &playbookResource{e} }

func (r *playbookResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "ansible_playbook"
}

func (r *playbookResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = playbookSchema()
}

func (r *playbookResource) ValidateConfig(
	_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse,
) {
	reader := new(tfvalue.Reader)
	decodePlaybook(reader.Root(tfvalue.Decode(req.Config.Raw)))
	resp.Diagnostics.Append(reader.Diagnostics...)
}

// ModifyPlan makes the results unknown if the playbook is to run, and otherwise keeps them.
func (r *playbookResource) ModifyPlan(
	ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse,
) {
	if req.Plan.Raw.IsNull() {
		return
	}
	planned := map[string]any{"temp_inventory_file": ""}
	if !req.State.Raw.IsNull() {
		failed, diags := req.Private.GetKey(ctx, failedKey)
		resp.Diagnostics.Append(diags...)
		rerun := failed != nil || !reflect.DeepEqual(arguments(req.Plan.Raw), arguments(req.State.Raw))
		stored := tfvalue.Attributes(req.State.Raw)
		for _, name := range playbookResults {
			planned[name] = stored[name]
			if rerun {
				planned[name] = tfvalue.Unknown{}
			}
		}
		planned["temp_inventory_file"] = stored["temp_inventory_file"]
		if tfvalue.Attributes(req.Config.Raw)["id"].IsNull() {
			planned["id"] = stored["id"]
		}
	}
	resp.Plan.Raw = tfvalue.With(req.Plan.Raw.Type(), req.Plan.Raw, planned)
}

// arguments returns the arguments whose change reruns the playbook. It leaves out those that are empty, which the other
// provider may have stored as null.
func arguments(object tftypes.Value) map[string]any {
	set := map[string]any{}
	for name, entry := range tfvalue.Read(tfvalue.Decode(object)).Entries() {
		value := entry.Value
		if _, isMap := value.(map[string]any); isMap {
			value = entry.StringMap()
			if !tfvalue.Known(entry.Value) {
				value = tfvalue.Unknown{}
			}
		}
		switch kind := reflect.ValueOf(value); {
		case slices.Contains(playbookResults, name) || name == "id" || name == "temp_inventory_file" ||
			name == "timeouts":
		case value == nil || value == "" || (kind.Kind() == reflect.Slice || kind.Kind() == reflect.Map) &&
			kind.Len() == 0:
		default:
			set[name] = value
		}
	}
	return set
}

func (r *playbookResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(r.apply(ctx, runner.EventCreate, req.Plan, &resp.State)...)
}

// Read removes a replayable resource from state, so that every plan creates it.
func (r *playbookResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if tfvalue.Read(tfvalue.Decode(req.State.Raw)).Get("replayable").True() {
		resp.State.RemoveResource(ctx)
	}
}

func (r *playbookResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
	if req.Plan.Raw.IsFullyKnown() {
		return
	}
	var failed []byte
	resp.Diagnostics.Append(r.apply(ctx, runner.EventUpdate, req.Plan, &resp.State)...)
	if resp.Diagnostics.HasError() {
		failed = []byte("true")
	}
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, failedKey, failed)...)
}

func (r *playbookResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
}

// apply runs the playbook, and saves the plan with the results, also after a failure.
func (r *playbookResource) apply(
	ctx context.Context, event runner.RunEvent, plan tfsdk.Plan, state *tfsdk.State,
) diag.Diagnostics {
	n := tfvalue.Read(tfvalue.Decode(plan.Raw))
	decoded := decodePlaybook(n)
	decoded.spec.TerraformRun.Event = event
	spec := decoded.spec
	excused := n.Get("ignore_playbook_failure").True()
	next := "The next apply runs the playbook again."
	if excused {
		next = "ignore_playbook_failure is set."
	}
	result, diags := r.start(ctx, decoded, excused, next)
	results := map[string]any{
		"ansible_playbook_stdout": result.Stdout, "ansible_playbook_stderr": result.Stderr,
		"args": ansible.Command{
			Options: spec.Options, Playbooks: []string{spec.Playbook.Path},
			VarFiles: spec.VarFiles, VaultPasswordFile: spec.VaultPasswordFile,
		}.Args(),
	}
	if n.Get("id").IsUnknown() {
		results["id"] = time.Now().UTC().Format(time.RFC3339Nano)
	}
	state.Raw = tfvalue.With(plan.Raw.Type(), plan.Raw, results)
	return diags
}

func decodePlaybook(n tfvalue.Node) run {
	r, host := decodeShared(n), n.Get("name").String(oneLine)
	spec := &r.spec
	spec.Playbook.Path = n.Get("playbook").String(oneLine)
	r.spec.Compat.NativeOutput = true
	// Resources often share a playbook, so the host tells their logs apart. What follows a space may be a password.
	address, _, _ := strings.Cut(strings.TrimSpace(host), " ")
	spec.Name = spec.Label() + "-" + address
	r.spec.Compat.DefaultVars = inventory.Vars{"hostname": inventory.Jinja(address)}

	// As text, the host is checked against the user's known_hosts. A declared one would have a pin that nothing resets.
	groups := n.Get("groups").Strings(oneLine)
	if len(groups) == 0 {
		groups = []string{"default"}
	}
	var text strings.Builder
	for _, group := range groups {
		text.WriteString("[" + group + "]\n" + host + "\n")
	}
	spec.InventoryTexts = []string{text.String()}
	r.addOption("--limit", strings.Join(n.Get("limit").Strings(), ","))

	vaulted := n.Get("vault_files").Strings()
	spec.VarFiles = append(n.Get("var_files").Strings(), vaulted...)
	switch id, file := n.Get("vault_id").String(), n.Get("vault_password_file").String(); {
	case len(vaulted) == 0 || file == "":
	case id == "":
		spec.VaultPasswordFile = file
	default:
		r.addOption("--vault-id", id+"@"+file)
	}
	if limit := n.Get("timeouts").Get("create").Duration(); limit != nil {
		spec.Timeout = *limit
	}
	return r
}

func oneLine(text string) error {
	if strings.TrimSpace(text) == "" || strings.ContainsAny(text, "\r\n") {
		return errors.New("this is empty or holds a line break; give it one line of text")
	}
	return nil
}
