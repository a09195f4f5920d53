package provider

import (
	"math"
	"strings"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

const maxChangedFiles = 100

// resultAttributes returns the attributes of runResults.
func resultAttributes(r converge.Results) map[string]any {
	failures := []any{}
	for _, failure := range r.Failures {
		failures = append(failures, map[string]any{
			"host": failure.Host, "task": failure.Task, "message": failure.Message,
		})
	}
	return joined(outputAttributes(r.Outputs), map[string]any{
		"status": string(r.Status), "summary": orNull(r.Summary),
		"started_at": timestamp(r.StartedAt), "finished_at": timestamp(r.FinishedAt),
		"ansible_version": orNull(r.AnsibleVersion), "log_file": orNull(r.LogFile),
		"results": hostResultsAttribute(r.Hosts), "changed_tasks": r.ChangedTasks, "failures": failures,
		"host_keys": r.HostKeys,
	})
}

func hostResultsAttribute(hosts map[string]converge.HostResult) map[string]any {
	results := map[string]any{}
	for name, host := range hosts {
		c := host.Counts
		results[name] = map[string]any{
			"status": string(host.Status), "ok": c.OK, "changed": c.Changed, "skipped": c.Skipped,
			"failed": c.Failed, "unreachable": c.Unreachable, "rescued": c.Rescued, "ignored": c.Ignored,
		}
	}
	return results
}

func outputAttributes(all runner.Outputs) map[string]any {
	outputs, hostOutputs := splitOutputs(all, false)
	sensitiveOutputs, sensitiveHostOutputs := splitOutputs(all, true)
	return map[string]any{
		"outputs": outputs, "host_outputs": hostOutputs,
		"sensitive_outputs": sensitiveOutputs, "sensitive_host_outputs": sensitiveHostOutputs,
	}
}

func splitOutputs(all runner.Outputs, sensitive bool) (run map[string]any, hosts map[string]map[string]any) {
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
	return joined(resultAttributes(r.Results), refreshAttributes(r.ChangedFiles, r.Drift), map[string]any{
		"succeeded_at":          timestamp(r.SucceededAt),
		"planned_run":           orNull(r.PlannedRun),
		"pending_handlers":      runner.HandlerNames(r.PendingHandlers),
		"handler_notifications": notificationsAttribute(r.PendingHandlers),
	})
}

// notificationsAttribute has one entry for all the hosts on which a task notified a handler.
func notificationsAttribute(notifications []job.Notification) []any {
	entries, byKey := []any{}, map[string]map[string]any{}
	for _, n := range notifications {
		key := strings.Join([]string{n.Play, n.Handler, n.Task}, "/")
		if byKey[key] == nil {
			byKey[key] = map[string]any{"handler": n.Name, "key": key, "hosts": []string{}}
			entries = append(entries, byKey[key])
		}
		byKey[key]["hosts"] = append(byKey[key]["hosts"].([]string), n.Host)
	}
	return entries
}

func loadNotifications(entries tfvalue.Node) []job.Notification {
	var notifications []job.Notification
	for _, entry := range entries.Items() {
		n := job.Notification{Name: entry.Get("handler").String()}
		var rest string
		n.Play, rest, _ = strings.Cut(entry.Get("key").String(), "/")
		n.Handler, n.Task, _ = strings.Cut(rest, "/")
		for _, n.Host = range entry.Get("hosts").Strings() {
			notifications = append(notifications, n)
		}
	}
	return notifications
}

// refreshAttributes returns the attributes that refresh fills.
func refreshAttributes(files []string, drift map[string][]string) map[string]any {
	return map[string]any{"changed_files": files[:min(len(files), maxChangedFiles)], "drift": drift}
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

// loadRecord reads back what recordAttributes wrote.
func loadRecord(state tfvalue.Node) converge.Record {
	moment := func(name string) time.Time {
		t, _ := time.Parse(time.RFC3339, state.Get(name).String()) // Null is the zero time.
		return t
	}
	results := converge.Results{
		Status: converge.Status(state.Get("status").String()), Summary: state.Get("summary").String(),
		StartedAt: moment("started_at"), FinishedAt: moment("finished_at"),
		AnsibleVersion: state.Get("ansible_version").String(), LogFile: state.Get("log_file").String(),
		ChangedTasks: state.Get("changed_tasks").Strings(), Outputs: loadOutputs(state),
		Hosts: map[string]converge.HostResult{}, HostKeys: state.Get("host_keys").StringMap(),
	}
	for name, host := range state.Get("results").Entries() {
		count := func(name string) int { return host.Get(name).Int(0, math.MaxInt) }
		results.Hosts[name] = converge.HostResult{Status: converge.Status(
			host.Get("status").String()), Counts: job.Counts{
			OK: count("ok"), Changed: count("changed"), Skipped: count("skipped"), Failed: count("failed"),
			Unreachable: count("unreachable"), Rescued: count("rescued"), Ignored: count("ignored"),
		}}
	}
	for _, f := range state.Get("failures").Items() {
		results.Failures = append(results.Failures, converge.FailedTask{
			Host: f.Get("host").String(), Task: f.Get("task").String(), Message: f.Get("message").String(),
		})
	}
	record := converge.Record{
		ID: state.Get("id").String(), Results: results, SucceededAt: moment("succeeded_at"),
		PlannedRun:      state.Get("planned_run").String(),
		PendingHandlers: loadNotifications(state.Get("handler_notifications")),
		ChangedFiles:    state.Get("changed_files").Strings(), Drift: map[string][]string{},
	}
	for name, tasks := range state.Get("drift").Entries() {
		record.Drift[name] = tasks.Strings()
	}

	return record
}

func loadOutputs(state tfvalue.Node) runner.Outputs {
	outputs := runner.Outputs{}
	load := func(host string, values tfvalue.Node, sensitive bool) {
		for name, value := range values.Entries() {
			if outputs[host] == nil {
				outputs[host] = map[string]runner.Output{}
			}
			outputs[host][name] = runner.Output{Value: value.Value, Sensitive: sensitive}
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
