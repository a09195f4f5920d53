package provider

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const defaultRetryDelay = 10 * time.Second

// runConfig is an ansible_run of any kind. The attributes that its kind lacks read as null.
type runConfig struct {
	converge.Spec
	root   tfvalue.Node
	reader *tfvalue.Reader
	// undecided says that an input which reruns is unknown.
	undecided            bool
	continueOnFailure    bool
	detectDrift, preview bool
	checkMode            *bool
	hostKeys             map[string]tfvalue.Node
}

// decodeRun reads a configuration, a plan or a state. What it reads through quiet does not rerun.
func decodeRun(value any) (*runConfig, diag.Diagnostics) {
	c := &runConfig{reader: new(tfvalue.Reader)}
	c.root = c.reader.Root(value)
	n, quiet := c.root, c.root.Quiet()

	c.Playbook = decodePlaybook(n)
	c.Name, c.WorkingDir = quiet.Get("name").String(), n.Get("working_dir").String(notBlank)
	c.RequirementsFile = n.Get("requirements_file").String(notBlank)
	c.decodeRerun()
	c.decodeVariables()

	hosts := newInventoryDecoder(c.IgnoreVars, true)
	c.Inventory, c.InventoryTexts, c.hostKeys = hosts.decode(n), hosts.texts, hosts.keys
	c.InventoryFiles, c.UseConfiguredInventory = n.Get("inventory_files").Strings(notBlank), n.Get("use_configured_inventory").True()
	c.Limit = narrowing(n.Get("limit"), "hosts")
	c.SSH = decodeSSH(quiet.Get("ssh"))

	c.Options = ansible.Options{
		Tags: narrowing(n.Get("tags"), "tasks"), SkipTags: n.Get("skip_tags").Strings(ansible.CheckListItem),
		Become: n.Get("become").Bool(), BecomeUser: n.Get("become_user").String(inventory.CheckUser),
		BecomeMethod: n.Get("become_method").String(notBlank), ExtraArgs: n.Get("extra_args").Strings(ansible.CheckExtraArg),
		Diff: quiet.Get("diff_mode").Bool(), ForceHandlers: quiet.Get("force_handlers").Bool(), Forks: quiet.Get("forks").Int(1, 10000),
	}
	if verbosity := quiet.Get("verbosity"); verbosity.IsSet() {
		c.Verbosity = new(verbosity.Int(0, 6))
	}
	c.Environment = n.Get("environment").StringMap(checkVariableName)

	c.continueOnFailure, c.AllowNoHosts, c.checkMode = continues(quiet), quiet.Get("allow_no_hosts").True(), quiet.Get("check_mode").Bool()
	c.Retries, c.RetryDelay = quiet.Get("retries").Int(0, 1000), defaultRetryDelay
	if delay := quiet.Get("retry_delay").Duration(); delay != nil {
		c.RetryDelay = *delay
	}
	for _, operation := range []string{"create", "read", "update", "delete", "invoke", "open"} {
		c.timeout(operation)
	}
	c.OnDestroy, c.OnHostRemoved = decodeTeardown(quiet.Get("on_destroy")), decodeTeardown(quiet.Get("on_host_removed"))

	c.undecided = c.reader.Unknown
	return c, c.diagnostics()
}

func (c *runConfig) decodeRerun() {
	n, quiet := c.root, c.root.Quiet()
	c.Triggers, c.WriteOnlyVersion = n.Get("triggers").Dynamic().Any(), n.Get("secret_vars_wo_version").Any()
	// These rerun nothing, but while they are unknown so is what does.
	c.Watch, c.IgnoreFiles = n.Get("watch").Strings(notBlank, checkGlob), n.Get("ignore_files").Strings(notBlank, checkGlob)
	c.IgnoreVars = n.Get("ignore_vars").Strings(notBlank)
	c.ChangedHostsOnly = quiet.Get("rerun_hosts").OneOf("all", "changed") == "changed"
	c.detectDrift, c.preview = n.Get("detect_drift").True(), quiet.Get("preview").True()
}

func (c *runConfig) decodeVariables() {
	n, quiet := c.root, c.root.Quiet()
	c.ExtraVars = decodeVars(n.Get("extra_vars").Dynamic(), c.IgnoreVars)
	c.SecretVars = decodeVars(n.Get("secret_vars").Dynamic(), c.IgnoreVars)
	c.WriteOnlyVars = decodeVars(quiet.Get("secret_vars_wo").Dynamic(), nil)
	c.VarFiles = n.Get("var_files").Strings(notBlank)
	c.VaultPasswords = decodeVaultPasswords(quiet.Get("vault_passwords"))
	maps.Copy(c.VaultPasswords, decodeVaultPasswords(quiet.Get("vault_passwords_wo")))
	c.VaultPasswordFile = quiet.Get("vault_password_file").String(notBlank)
}

// diagnostics returns those found since it was last called.
func (c *runConfig) diagnostics() diag.Diagnostics {
	found := c.reader.Diagnostics
	c.reader.Diagnostics = nil
	return found
}

// timeout returns an operation's limit, or 0 for none.
func (c *runConfig) timeout(operation string) time.Duration {
	if limit := c.root.Quiet().Get("timeouts").Get(operation).Duration(); limit != nil {
		return *limit
	}
	return 0
}

// during returns the spec, with an operation's time limit.
func (c *runConfig) during(operation string) converge.Spec {
	spec := c.Spec
	spec.Timeout = c.timeout(operation)
	return spec
}

func decodePlaybook(n tfvalue.Node) runner.Playbook {
	if !oneOf(n, "playbook", "playbook_content").IsSet() {
		n.Fail("Missing playbook", errors.New("set playbook to a path, or playbook_content to the YAML itself"))
	}
	return runner.Playbook{Path: n.Get("playbook").String(notBlank, checkNotYAML), Content: n.Get("playbook_content").String(notBlank)}
}

func decodeTeardown(n tfvalue.Node) *converge.Teardown {
	if !n.IsSet() {
		return nil
	}
	return &converge.Teardown{Playbook: decodePlaybook(n), Continue: continues(n)}
}

func continues(n tfvalue.Node) bool {
	return n.Get("on_failure").OneOf("fail", "continue") == "continue"
}

// narrowing reads a list that selects, for which Ansible would take emptiness to mean everything.
func narrowing(n tfvalue.Node, what string) []string {
	if items, isList := n.Value.([]any); isList && len(items) == 0 {
		n.Fail("Invalid value", fmt.Errorf("the list is empty, which Ansible would take to mean all %s; if that is what you want, set it to null", what))
	}
	return n.Strings(ansible.CheckListItem)
}

func decodeVaultPasswords(n tfvalue.Node) map[string]string {
	for _, password := range n.Entries() {
		password.String(notBlank)
	}
	return n.StringMap(func(id string) error {
		if id == "" || strings.ContainsAny(id, "@;\r\n") {
			return errors.New("a vault ID cannot be empty, or hold an @, a semicolon or a line break")
		}
		return nil
	})
}

func checkVariableName(name string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return errors.New("the name of an environment variable cannot be empty, or hold an equals sign")
	}
	return nil
}

func checkNotYAML(path string) error {
	if strings.Contains(strings.TrimSpace(path), "\n") {
		return errors.New("this is several lines, not a path; give YAML in playbook_content")
	}
	return nil
}

func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(filepath.ToSlash(pattern)) {
		return fmt.Errorf("%q has a bracket or a brace that is not closed", pattern)
	}
	return nil
}

// withWriteOnly copies the write-only values of a configuration into a plan, which never holds them.
// The rest comes from the plan, because only there has Terraform applied lifecycle.ignore_changes.
func withWriteOnly(plan, config any) any {
	planned, isObject := plan.(map[string]any)
	if configured, _ := config.(map[string]any); isObject {
		for name, value := range configured {
			if strings.HasSuffix(name, "_wo") {
				planned[name] = value
			} else if name == "ssh" || name == "bastion" {
				withWriteOnly(planned[name], value)
			}
		}
	}
	return plan
}
