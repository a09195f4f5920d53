package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

const site = "ansible_run.site"

// contains wants each text in the output, however Terraform wrapped its lines.
func (p *project) contains(out string, texts ...string) string {
	p.t.Helper()
	for _, text := range texts {
		if !containsText(out, text) {
			p.t.Errorf("want %q in:\n%s", text, brief(out))
		}
	}
	return out
}

func (p *project) lacks(out string, texts ...string) string {
	p.t.Helper()
	for _, text := range texts {
		if containsText(out, text) {
			p.t.Errorf("want no %q in:\n%s", text, brief(out))
		}
	}
	return out
}

func containsText(out, text string) bool { return strings.Contains(unwrapped(out), unwrapped(text)) }

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

// onHost returns the content of a file in a host's folder, or "" if there is none.
func onHost(host *lab.Host, name string) string {
	content, _ := os.ReadFile(filepath.Join(host.Dir, name))
	return string(content)
}

func (p *project) wantFile(host, name, want string) {
	p.t.Helper()
	if got := onHost(p.hosts[host], name); got != want {
		p.t.Errorf("%s on %s = %q, want %q", name, host, got, want)
	}
}

// wantJSON compares a JSON file on a host with JSON text, numbers digit by digit.
func (p *project) wantJSON(host, name, want string) {
	p.t.Helper()
	if got := onHost(p.hosts[host], name); !reflect.DeepEqual(decodeJSON(p.t, got), decodeJSON(p.t, want)) {
		p.t.Errorf("%s on %s = %s, want %s", name, host, got, want)
	}
}

func decodeJSON(t testing.TB, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

// runs returns the notes that recordRun has left on a host.
func runs(host *lab.Host) []string { return strings.Fields(onHost(host, "runs")) }

func (p *project) wantRuns(host string, notes ...string) {
	p.t.Helper()
	if got := runs(p.hosts[host]); !slices.Equal(got, notes) {
		p.t.Errorf("runs on %s = %q, want %q", host, got, notes)
	}
}

func (p *project) wantRunCount(host string, want int) {
	p.t.Helper()
	if got := len(runs(p.hosts[host])); got != want {
		p.t.Fatalf("%d runs on %s, want %d", got, host, want)
	}
}

func (p *project) show(into any, args ...string) {
	p.t.Helper()
	cmd, out := p.command(cli, append([]string{"show", "-json"}, args...)...)
	cmd.Stdout = nil
	encoded, err := cmd.Output()
	if err != nil {
		p.t.Fatal(err, out)
	}
	must(p.t, json.Unmarshal(encoded, into))
}

func (p *project) state() *tfjson.State {
	p.t.Helper()
	state := &tfjson.State{}
	state.UseJSONNumber(true)
	p.show(state)
	return state
}

func (p *project) checkState(checks ...statecheck.StateCheck) {
	p.t.Helper()
	request := statecheck.CheckStateRequest{State: p.state()}
	for _, check := range checks {
		var response statecheck.CheckStateResponse
		if check.CheckState(p.t.Context(), request, &response); response.Error != nil {
			p.t.Error(response.Error)
		}
	}
}

// checkPlan checks the plan that planChanges saved.
func (p *project) checkPlan(checks ...plancheck.PlanCheck) {
	p.t.Helper()
	plan := &tfjson.Plan{}
	plan.UseJSONNumber(true)
	p.show(plan, filepath.Join(p.home, "plan"))
	for _, check := range checks {
		var response plancheck.CheckPlanResponse
		if check.CheckPlan(p.t.Context(), plancheck.CheckPlanRequest{Plan: plan}, &response); response.Error != nil {
			p.t.Error(response.Error)
		}
	}
}

// has checks an attribute, whose steps are parted by slashes, against JSON text.
func (p *project) has(address, attribute, want string) statecheck.StateCheck {
	steps := strings.Split(attribute, "/")
	path := tfjsonpath.New(steps[0])
	for _, step := range steps[1:] {
		path = path.AtMapKey(step)
	}
	return statecheck.ExpectKnownValue(address, path, equalJSON{decodeJSON(p.t, want)})
}

// hasOutput checks a root module's output against JSON text.
func (p *project) hasOutput(name, want string) statecheck.StateCheck {
	return statecheck.ExpectKnownOutputValue(name, equalJSON{decodeJSON(p.t, want)})
}

var _ knownvalue.Check = equalJSON{}

type equalJSON struct{ want any }

func (e equalJSON) CheckValue(got any) error {
	return knownvalue.StringExact(e.String()).CheckValue(equalJSON{got}.String())
}

func (e equalJSON) String() string {
	encoded, _ := json.Marshal(e.want)
	return string(encoded)
}

// planReruns wants a plan that runs a resource's playbook, and that holds each of the texts.
func (p *project) planReruns(address string, texts ...string) string {
	p.t.Helper()
	out := p.contains(p.planChanges(), texts...)
	p.checkPlan(plancheck.ExpectUnknownValue(address, tfjsonpath.New("status")))
	return out
}

// planKeeps wants a plan that updates a resource and keeps its results known.
func (p *project) planKeeps(address string) {
	p.t.Helper()
	p.planChanges()
	p.checkPlan(
		plancheck.ExpectResourceAction(address, plancheck.ResourceActionUpdate),
		plancheck.ExpectKnownValue(address, tfjsonpath.New("status"), knownvalue.NotNull()),
	)
}

func (p *project) eventually(what string, within time.Duration, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(within); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("no sign of %s after %v\n%s", what, within, p.logs())
		}
	}
}

func (p *project) awaitLog(text string) {
	p.t.Helper()
	p.eventually(text+" in the log", 2*time.Minute, func() bool { return strings.Contains(p.logs(), text) })
}

func (p *project) awaitFile(host, name string) {
	p.t.Helper()
	p.eventually(name+" on "+host, 2*time.Minute, func() bool { return onHost(p.hosts[host], name) != "" })
}

// processes returns the command lines of the controller's processes that belong to the project, by ID.
func (p *project) processes() map[int32]string {
	found := map[int32]string{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		candidate := process.Process{Pid: pid}
		command, _ := candidate.Cmdline()
		environ, _ := candidate.Environ()
		if command != "" && (strings.Contains(command+strings.Join(environ, " "), p.tmp+"/") ||
			slices.Contains(environ, "HOME="+p.linked(p.home))) {
			found[pid] = command
		}
	}
	return found
}

// wantNothingLeft wants no process and no temporary file of a run, within ten seconds.
func (p *project) wantNothingLeft() {
	p.t.Helper()
	var processes map[int32]string
	var files []string
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		files, _ = filepath.Glob(filepath.Join(p.tmp, "*"))
		// The socket between Terraform and a provider is Terraform's to remove.
		files = slices.DeleteFunc(files, func(path string) bool {
			return strings.HasPrefix(filepath.Base(path), "plugin")
		})
		if processes = p.processes(); len(processes)+len(files) == 0 {
			return
		}
	}
	p.t.Errorf("left behind: processes %v, files %v", processes, files)
}

var boilerplate = regexp.MustCompile(
	`(?s)Warning: Provider development.*?releases\.|  # \S+ will be created.*?\n    }\n`)

// brief drops from the CLI's output what never explains a failure.
func brief(out string) string { return boilerplate.ReplaceAllString(out, "") }

func encodeJSON(t testing.TB, value any) string {
	encoded, err := json.Marshal(value)
	must(t, err)
	return string(encoded)
}
