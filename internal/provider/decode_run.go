package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

const (
	defaultRetryDelay = 10 * time.Second
	maxSlices         = 256
)

// runConfig is an ansible_run of any kind. The attributes that its kind lacks read as null.
type runConfig struct {
	spec   converge.Spec
	root   tfvalue.Node
	reader *tfvalue.Reader
	// unknown says which of the inputs that rerun are not known yet.
	unknown           converge.Unknown
	continueOnFailure bool
	preview           bool
	checkMode         *bool
	// privateKeys holds the hosts' own private keys, each with the first place that gives it.
	privateKeys map[string]tfvalue.Node
}

// decodeRun reads a configuration, a plan or a state.
func decodeRun(value any) (*runConfig, diag.Diagnostics) { return readRun(new(tfvalue.Reader), value) }

func readRun(reader *tfvalue.Reader, value any) (*runConfig, diag.Diagnostics) {
	c := &runConfig{reader: reader}
	c.root = c.reader.Root(withoutNullAdditions(value))
	c.decodeRerun()
	c.decodePlaybook()
	c.decodeVariables()
	c.decodeOptions()
	c.decodeFailure()
	c.decodeOutputFiles()
	c.unknown.Shared = c.reader.Unknown
	c.decodeHosts()
	c.checkHostsOfOutputFiles()
	c.unknown.Anything = len(c.unknownInputs(func(string, converge.Input) bool { return true })) > 0
	c.unknown.Selection = c.input("rerun_hosts").IsUnknown() || c.input("on_host_removed").IsUnknown()
	ssh := c.input("ssh")
	c.unknown.Trust = !tfvalue.Known([]any{
		ssh.Get("port").Value, ssh.Get("known_hosts").Value, ssh.Get("host_key_checking").Value,
	})
	return c, c.diagnostics()
}

// input returns an input, which counts while it is unknown unless converge.Inputs says that it reruns nothing.
func (c *runConfig) input(name string) tfvalue.Node {
	if converge.Inputs[name].Effect == converge.NoRerun {
		return c.root.NoRerun().Get(name)
	}
	return c.root.Get(name)
}

func (c *runConfig) decodeRerun() {
	s := &c.spec
	s.Triggers = c.input("triggers").Dynamic().Any()
	s.WriteOnlyVersion = c.input("secret_vars_wo_version").Any()
	s.Watch = c.input("watch").Strings(notBlank, checkGlob)
	s.IgnoreFiles = c.input("ignore_files").Strings(notBlank, checkGlob)
	s.IgnoreVars = c.input("ignore_vars").Strings(notBlank)
	s.RerunHosts = converge.RerunHosts(c.input("rerun_hosts").OneOf("all", "affected", "changed", "new"))
	s.DetectDrift, c.preview = c.input("detect_drift").True(), c.input("preview").True()
	if s.DetectDrift && s.RerunHosts == converge.NewHosts {
		c.input("detect_drift").Fail("Conflicting attributes",
			errors.New(`with rerun_hosts = "new", nothing could repair the drift; remove one of them`))
	}
	s.StableOutputs = c.input("stable_outputs").True()
	s.RecordFailedOnly = c.input("record_results").OneOf("all", "failed") == "failed"
	s.OnDestroy = decodeTeardown(c.input("on_destroy"))
	s.OnHostRemoved = decodeTeardown(c.input("on_host_removed"))
}

func (c *runConfig) decodePlaybook() {
	run := &c.spec.Run
	run.Playbook, run.Name = decodePlaybook(c.root), c.input("name").String()
	run.WorkingDir = c.input("working_dir").String(notBlank)
	run.RequirementsFile = c.input("requirements_file").String(notBlank)
	run.InventoryFiles = c.input("inventory_files").Strings(notBlank)
	run.UseConfiguredInventory = c.input("use_configured_inventory").True()
	run.Limit = narrowing(c.input("limit"), "hosts", job.CheckLimitTerms)
	run.SSH = decodeSSH(c.input("ssh"))
	run.Controller, run.Watch = decodeController(c.input("controller")), c.spec.Watch
}

func (c *runConfig) decodeHosts() {
	hosts := newInventoryDecoder(c.spec.IgnoreVars, true)
	c.spec.Run.Inventory = hosts.decode(c.root)
	c.spec.Run.InventoryTexts, c.privateKeys = hosts.texts, hosts.keys
	c.unknown.HostSet = hosts.unknownShared
	c.unknown.Hosts = hosts.unknownHosts
	c.unknown.Machines = hosts.unknownMachines
}

func (c *runConfig) decodeVariables() {
	run := &c.spec.Run
	run.ExtraVars = decodeVars(c.input("extra_vars").Dynamic(), c.spec.IgnoreVars)
	run.SecretVars = decodeVars(c.input("secret_vars").Dynamic(), c.spec.IgnoreVars)
	run.WriteOnlyVars = decodeVars(c.input("secret_vars_wo").Dynamic(), nil)
	run.VarFiles = c.input("var_files").Strings(notBlank)
	run.VaultPasswords = decodeVaultPasswords(c.input("vault_passwords"))
	maps.Copy(run.VaultPasswords, decodeVaultPasswords(c.input("vault_passwords_wo")))
	run.VaultPasswordFile = c.input("vault_password_file").String(notBlank)
}

func (c *runConfig) decodeOptions() {
	run := &c.spec.Run
	run.Options = job.Options{
		Tags:          narrowing(c.input("tags"), "tasks"),
		SkipTags:      c.input("skip_tags").Strings(job.CheckListItem),
		Become:        c.input("become").Bool(),
		BecomeUser:    c.input("become_user").String(inventory.CheckUser),
		BecomeMethod:  c.input("become_method").String(notBlank),
		ExtraArgs:     c.input("extra_args").Strings(job.CheckExtraArg),
		Diff:          c.input("diff_mode").Bool(),
		ForceHandlers: c.input("force_handlers").Bool(),
		Forks:         c.input("forks").Int(1, 10000),
	}
	run.Slices = c.input("slices").Int(1, maxSlices)
	if verbosity := c.input("verbosity"); verbosity.IsSet() {
		run.Options.Verbosity = new(verbosity.Int(0, 6))
	}
	run.Environment = c.input("environment").StringMap(checkVariableName)
	c.checkMode = c.input("check_mode").Bool()
}

func (c *runConfig) decodeFailure() {
	run := &c.spec.Run
	c.continueOnFailure = continues(c.input("on_failure"))
	if continues(c.input("on_unreachable")) {
		run.OnUnreachable = job.Continue
	}
	run.AllowNoHosts = c.input("allow_no_hosts").True()
	run.Retries = c.input("retries").Int(0, 1000)
	run.RetryDelay = *cmp.Or(c.input("retry_delay").Duration(), new(defaultRetryDelay))
	for _, operation := range []string{"create", "read", "update", "delete", "invoke", "open"} {
		c.timeout(operation)
	}
}

func (c *runConfig) decodeOutputFiles() {
	files := map[string]job.HostFile{}
	for name, entry := range c.input("output_files").Entries() {
		if strings.TrimSpace(name) == "" || entry.Value == nil {
			entry.Fail("Invalid value",
				errors.New("each entry needs a name, a host and a path; remove one that has none"))
		}
		files[name] = job.HostFile{
			Host: entry.Get("host").String(notBlank), Path: entry.Get("path").String(notBlank),
			Become: entry.Get("become").Bool(),
		}
	}
	c.spec.Run.OutputFiles = files
}

// checkHostsOfOutputFiles refuses a host that cannot be in the inventory.
func (c *runConfig) checkHostsOfOutputFiles() {
	if c.unknown.Shared || c.unknown.HostSet || c.spec.Run.HasUndeclaredSources() {
		return
	}
	for _, entry := range c.input("output_files").Entries() {
		declared, host := c.spec.Run.Inventory.HostNames(), entry.Get("host")
		if name := host.String(); name != "" && !slices.Contains(declared, name) && !job.IsLocalhost(name) {
			host.Fail("Unknown host", fmt.Errorf("no host is named %q; give the name of one of the run's hosts (%s), "+
				"and not an address or a group", name, cmp.Or(report.List(declared, 6), "it has none")))
		}
	}
}

// diagnostics returns those found since it was last called.
func (c *runConfig) diagnostics() diag.Diagnostics {
	found := c.reader.Diagnostics
	c.reader.Diagnostics = nil
	return found
}

// timeout returns an operation's limit, or 0 for none.
func (c *runConfig) timeout(operation string) time.Duration {
	if limit := c.input("timeouts").Get(operation).Duration(); limit != nil {
		return *limit
	}
	return 0
}

// during returns the spec, with an operation's time limit.
func (c *runConfig) during(operation string) converge.Spec {
	spec := c.spec
	spec.Run.Timeout = c.timeout(operation)
	return spec
}

func decodePlaybook(n tfvalue.Node) runner.Playbook {
	if !oneOf(n, "playbook", "playbook_content").IsSet() {
		n.Fail("Missing playbook", errors.New("set playbook to a path, or playbook_content to the YAML itself"))
	}
	return runner.Playbook{
		Path: n.Get("playbook").String(notBlank, checkNotYAML), Content: n.Get("playbook_content").String(notBlank),
	}
}

func decodeTeardown(n tfvalue.Node) *converge.Teardown {
	if !n.IsSet() {
		return nil
	}
	return &converge.Teardown{Playbook: decodePlaybook(n), Continue: continues(n.Get("on_failure"))}
}

func continues(n tfvalue.Node) bool {
	return n.OneOf("fail", "continue") == "continue"
}

// narrowing reads a list that selects, for which Ansible would take emptiness to mean everything.
func narrowing(n tfvalue.Node, what string, checks ...func(string) error) []string {
	if items, isList := n.Value.([]any); isList && len(items) == 0 {
		n.Fail("Invalid value",
			fmt.Errorf("the list is empty, which Ansible would take to mean all %s; if that is what you want, set it "+
				"to null", what))
	}
	return n.Strings(append([]func(string) error{job.CheckListItem}, checks...)...)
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
