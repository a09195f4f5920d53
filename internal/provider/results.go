package provider

import (
	"context"
	"math"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/report"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

const (
	// memoryKey is where private state holds a converge.Memory.
	memoryKey       = "memory"
	maxChangedFiles = 100
)

// privateState is the framework's private state, whose type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// summaryAttributes returns the attributes of runResults.
func summaryAttributes(s runner.Summary) map[string]any {
	results, failures, keys := map[string]any{}, []any{}, map[string]string{}
	for name, host := range s.Hosts {
		results[name] = map[string]any{
			"status": string(host.Status), "ok": host.OK, "changed": host.Changed, "skipped": host.Skipped,
			"failed": host.Failed, "unreachable": host.Unreachable, "rescued": host.Rescued, "ignored": host.Ignored,
		}
	}
	for _, failure := range s.Failures {
		failures = append(failures, map[string]any{"host": failure.Host, "task": failure.Task, "message": failure.Message})
	}
	for name, pin := range s.Pins {
		if pin.Key != "" {
			keys[name] = pin.Key
		}
	}
	outputs, hostOutputs := splitOutputs(s.Outputs, false)
	sensitiveOutputs, sensitiveHostOutputs := splitOutputs(s.Outputs, true)
	return map[string]any{
		"status": string(s.Status), "started_at": timestamp(s.StartedAt), "finished_at": timestamp(s.FinishedAt),
		"ansible_version": orNull(s.AnsibleVersion), "log_file": orNull(s.LogFile),
		"results": results, "changed_tasks": s.ChangedTasks, "failures": failures, "host_keys": keys,
		"outputs": outputs, "host_outputs": hostOutputs, "sensitive_outputs": sensitiveOutputs, "sensitive_host_outputs": sensitiveHostOutputs,
	}
}

func splitOutputs(all report.Outputs, sensitive bool) (run map[string]any, hosts map[string]map[string]any) {
	hosts = map[string]map[string]any{}
	for host, outputs := range all {
		for name, output := range outputs {
			if output.Sensitive != sensitive {
				continue
			}
			if hosts[host] == nil {
				hosts[host] = map[string]any{}
			}
			hosts[host][name] = output.Value
		}
	}
	run = hosts[""]
	delete(hosts, "")
	return run, hosts
}

// recordAttributes returns the attributes of runResults and resourceResults, but for the id.
func recordAttributes(r converge.Record) map[string]any {
	return joined(summaryAttributes(r.Summary), findings(r.ChangedFiles, r.Drift), map[string]any{"succeeded_at": timestamp(r.SucceededAt)})
}

// findings returns the attributes that refresh fills.
func findings(changedFiles []string, drift map[string][]string) map[string]any {
	return map[string]any{"changed_files": changedFiles[:min(len(changedFiles), maxChangedFiles)], "drift": drift}
}

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// loadRecord reads back what recordAttributes and saveMemory wrote.
func loadRecord(ctx context.Context, state tfvalue.Node, private privateState) (converge.Record, diag.Diagnostics) {
	moment := func(name string) time.Time {
		t, _ := time.Parse(time.RFC3339, state.Get(name).String()) // Null is the zero time.
		return t
	}
	record := converge.Record{
		Summary: runner.Summary{
			Status: runner.Status(state.Get("status").String()), StartedAt: moment("started_at"), FinishedAt: moment("finished_at"),
			AnsibleVersion: state.Get("ansible_version").String(), LogFile: state.Get("log_file").String(),
			ChangedTasks: state.Get("changed_tasks").Strings(), Outputs: loadOutputs(state),
			Hosts: map[string]runner.HostResult{}, Pins: map[string]sshaccess.Pin{},
		},
		SucceededAt: moment("succeeded_at"), ChangedFiles: state.Get("changed_files").Strings(), Drift: map[string][]string{},
	}
	for name, host := range state.Get("results").Entries() {
		count := func(name string) int { return host.Get(name).Int(0, math.MaxInt) }
		record.Hosts[name] = runner.HostResult{Status: runner.Status(host.Get("status").String()), Counts: ansible.Counts{
			OK: count("ok"), Changed: count("changed"), Skipped: count("skipped"), Failed: count("failed"),
			Unreachable: count("unreachable"), Rescued: count("rescued"), Ignored: count("ignored"),
		}}
	}
	for _, f := range state.Get("failures").Items() {
		record.Failures = append(record.Failures, report.TaskFailure{Host: f.Get("host").String(), Task: f.Get("task").String(), Message: f.Get("message").String()})
	}
	for name, key := range state.Get("host_keys").StringMap() {
		record.Pins[name] = sshaccess.Pin{Key: key}
	}
	for name, tasks := range state.Get("drift").Entries() {
		record.Drift[name] = tasks.Strings()
	}

	encoded, diags := private.GetKey(ctx, memoryKey)
	var err error
	if record.Memory, err = converge.DecodeMemory(encoded); err != nil {
		diags.AddError("Unreadable state", tfvalue.Sentence(err))
	}
	return record, diags
}

func loadOutputs(state tfvalue.Node) report.Outputs {
	outputs := report.Outputs{}
	load := func(host string, values tfvalue.Node, sensitive bool) {
		for name, value := range values.Entries() {
			if outputs[host] == nil {
				outputs[host] = map[string]report.Output{}
			}
			outputs[host][name] = report.Output{Value: value.Value, Sensitive: sensitive}
		}
	}
	for prefix, sensitive := range map[string]bool{"": false, "sensitive_": true} {
		load("", state.Get(prefix+"outputs"), sensitive)
		for host, values := range state.Get(prefix + "host_outputs").Entries() {
			load(host, values, sensitive)
		}
	}
	return outputs
}

func saveMemory(ctx context.Context, private privateState, memory converge.Memory) diag.Diagnostics {
	encoded, err := memory.Encode()
	if err != nil {
		return diag.Diagnostics{diag.NewErrorDiagnostic("Cannot save state", tfvalue.Sentence(err))}
	}
	return private.SetKey(ctx, memoryKey, encoded)
}
