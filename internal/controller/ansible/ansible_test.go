package ansible

import (
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	seed.ForRapid()
	m.Run()
}

func TestArgs(t *testing.T) {
	got := Command{
		Options: job.Options{
			Tags: []string{"a", "b"}, Forks: 32, Check: true, BecomeMethod: "su", ExtraArgs: []string{"-e", "x=1"},
		},
		Playbooks: []string{"/p/site.yml"}, Inventories: []string{"/i"}, VarFiles: []string{"/low", "/high"},
		User: "ann",
	}.Args()
	want := "--inventory=/i --extra-vars=@/low --extra-vars=@/high --tags=a,b --user=ann --become-method=su " +
		"--forks=32 --check /p/site.yml -e x=1"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestArgs_noValueBecomesAnArgumentOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-a "',%\n=]{1,8}`).Draw(t, "text")
		got := Command{Options: job.Options{Tags: []string{text}, BecomeUser: text}, Limit: text, User: text}.Args()
		if want := []string{"--tags=" + text, "--limit=" + text, "--user=" + text, "--become-user=" +
			text}; !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLastError(t *testing.T) {
	for stderr, want := range map[string]string{
		"[WARNING]: noise\nERROR! no role\n\nin site.yml":                     "no role\nin site.yml",
		"[ERROR]: Unexpected Exception: x\nTraceback (most recent call last)": "Unexpected Exception: x",
		"Traceback (most recent call last):\n  File x\nImportError: jinja2\n": "ImportError: jinja2",
		"[WARNING]: line 2 is bad\nERROR! Completely failed to parse hosts": "line 2 is bad\nCompletely failed to " +
			"parse hosts",
		"usage: x\nansible-playbook: error: unrecognized: --y\n \nusage: x": "ansible-playbook: error: unrecognized: " +
			"--y",
	} {
		if got := LastError(strings.Split(stderr, "\n")); got != want {
			t.Errorf("LastError(%q) = %q", stderr, got)
		}
	}
}

func TestLines_cutsALongLineAndGoesOn(t *testing.T) {
	var got []string
	lines(func(line string) { got = append(got, line) })(strings.NewReader(strings.Repeat("x", 1<<20) + "\nnext"))
	if len(got) != 2 || got[0] != strings.Repeat("x", maxLineBytes)+job.CutMark || got[1] != "next" {
		t.Errorf("got %d lines", len(got))
	}
}

func FuzzReadEvents(f *testing.F) {
	f.Add(`{"number":1,"kind":"TaskEnded","fields":{"host":"a","counts":{"ok":1}}}` + "\n" +
		`{"number":2,"kind":"Output","fields":{"value":{"a":[1e400,null]}}}`)
	f.Add(`{"number":1,"kind":"Recap","fields":{"totals":{"a":null}}}` + "\n" + `{"kind":`)
	f.Fuzz(func(t *testing.T, stream string) {
		events := 0
		err := readEvents(strings.NewReader(stream), func(event.Event) { events++ })
		if lines := len(slices.Collect(strings.Lines(stream))); events > lines || (err == nil) != (events == lines) {
			t.Errorf("%d events from %d lines, and the error %v", events, lines, err)
		}
	})
}

func TestReadEvents_stopsAtOneThatIsLostOrCut(t *testing.T) {
	const first = `{"number":1,"kind":"TaskStarted","fields":{}}` + "\n"
	for rest, want := range map[string]string{
		`{"number":2,"kind":"Recap","fields":{"hosts":[]}}`: `unknown field "hosts"`,
		`{"number":3,"kind":"Recap"}`:                       "number 3 came in place of number 2",
		`{"number":2,"ki`:                                   "cannot read an event",
	} {
		taken := 0
		err := readEvents(strings.NewReader(first+rest), func(event.Event) { taken++ })
		if err == nil || !strings.Contains(err.Error(), want) || taken != 1 {
			t.Errorf("after %s: %d events, and the error %v", rest, taken, err)
		}
	}
	broken := io.MultiReader(strings.NewReader(first), iotest.ErrReader(syscall.EIO))
	if err := readEvents(broken, func(event.Event) {}); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v", err)
	}
}

func TestExitError_takesOnlyASignalForASignal(t *testing.T) {
	for script, want := range map[string]bool{
		"kill -9 $$": true, "exit 137": true, "exit 250": false, "exit 2": false,
	} {
		cmd := exec.Command("sh", "-c", script)
		_ = cmd.Run()
		if got := (&ExitError{Status: cmd.ProcessState.Sys().(syscall.WaitStatus)}).Signaled(); got != want {
			t.Errorf("%s: Signaled() = %v", script, got)
		}
	}
}
