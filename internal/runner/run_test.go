package runner

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// scriptedRun returns a runner whose controllers follow a script, and the spec of a playbook on the host "a".
func scriptedRun(t *testing.T, script func(job.Job, *stream.Stream) []event.Event) (*Runner, *scripted.Launcher, Spec) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	launcher := &scripted.Launcher{Script: script}
	r := &Runner{
		Launcher: launcher, Root: root, DataDir: filepath.Join(root, "data"), LogDir: filepath.Join(root, "logs"),
		Stop: t.Context(),
	}
	writeFile(t, r, "site.yml", "")
	return r, launcher, Spec{
		Purpose: job.Apply, Playbook: Playbook{Path: "site.yml"},
		Inventory: inventory.Inventory{Hosts: []inventory.Host{{Name: "a"}}},
	}
}

func writeFile(t *testing.T, r *Runner, name, content string) {
	if err := os.WriteFile(r.Abs(name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func onA(status event.Status, more ...event.Event) []event.Event {
	return scripted.Playbook([]string{"a"}, more, scripted.Task("a", "t", status))
}

func TestRun_aRetryTakesOverPinsAndPendingHandlers(t *testing.T) {
	restart, pin := []job.Notification{{Host: "a", Name: "restart", Handler: "h"}}, []job.Pin{{Machine: "m", Keys: "k"}}
	r, launcher, spec := scriptedRun(t, func(j job.Job, _ *stream.Stream) []event.Event {
		if len(j.PendingHandlers) == 0 {
			return onA(event.Failed, event.LoggedIn{Host: "a", Pins: pin}, event.Notified{Handlers: restart})
		}
		return onA(event.Changed, event.Handled{Handlers: j.PendingHandlers})
	})
	spec.Retries = 3
	result, jobs := r.Run(t.Context(), spec), launcher.Jobs()
	if result.Status != Changed || len(jobs) != 2 || len(result.PendingHandlers) > 0 ||
		result.Summary() != "1 host: 1 changed, in 1s" {
		t.Fatalf("%d attempts gave %+v", len(jobs), result)
	}
	if second := jobs[1]; !slices.Equal(second.PendingHandlers, restart) || !slices.Equal(second.SSH.Pins["a"], pin) {
		t.Errorf("the second attempt got %v and %v", second.PendingHandlers, second.SSH.Pins)
	}

	spec.Purpose = job.Check
	if result := r.Run(t.Context(), spec); result.Status != Failed || len(launcher.Jobs()) != 1 {
		t.Errorf("a check was retried, and ended %s", result.Status)
	}
}

func TestRun_aStreamThatEndsEarlyIsAFailure(t *testing.T) {
	r, _, spec := scriptedRun(t, func(job.Job, *stream.Stream) []event.Event {
		return without[event.End](onA(event.OK), "")
	})
	if result := r.Run(t.Context(), spec); result.Status != Failed || result.Failure.Summary != "Controller was lost" ||
		len(result.Finished) > 0 {
		t.Errorf("got %+v", result)
	}
}

func TestRun_onlyASignalCountsAsStopped(t *testing.T) {
	for _, signalled := range []bool{true, false} {
		stop, signal := context.WithCancel(t.Context())
		r, launcher, spec := scriptedRun(t, func(job.Job, *stream.Stream) []event.Event {
			if signalled {
				signal()
			}
			return append(onA(event.OK)[:5], event.End{Error: "stopped"})
		})
		r.Stop, launcher.AwaitStop = stop, true
		if !signalled {
			spec.Timeout = 50 * time.Millisecond
		}
		if result := r.Run(t.Context(), spec); result.Status != Interrupted || result.Stopped != signalled {
			t.Errorf("with a signal %v: %s, stopped %v", signalled, result.Status, result.Stopped)
		}
		signal()
	}
}

func TestRun_aMissingFileStartsNoController(t *testing.T) {
	r, launcher, spec := scriptedRun(t, nil)
	spec.VarFiles = []string{"absent.yml"}
	if result := r.Run(t.Context(), spec); !strings.Contains(result.Failure.Cause,
		`var_files: "absent.yml" does not exist`) || len(launcher.Jobs()) > 0 {
		t.Errorf("got %v", result.Failure)
	}
}

func TestRun_signsForTheControllerAndKeepsTheKey(t *testing.T) {
	_, private, _ := ed25519.GenerateKey(nil)
	block, _ := ssh.MarshalPrivateKey(private, "")
	var reply, refusal job.SignReply
	r, launcher, spec := scriptedRun(t, func(j job.Job, link *stream.Stream) []event.Event {
		_ = link.Ask(stream.SignChannel, job.SignRequest{
			Public: j.SSH.Hosts["a"].Key.Public, Data: []byte("data"),
		}, &reply)
		_ = link.Ask(stream.SignChannel, job.SignRequest{Public: "another"}, &refusal)
		return onA(event.OK)
	})
	key := string(pem.EncodeToMemory(block))
	writeFile(t, r, "key", key)
	spec.Inventory.Hosts[0].PrivateKey, spec.SSH.PrivateKeyFile, spec.SSH.Bastion.Address = key, "key", "bastion"
	r.Run(t.Context(), spec)

	signer, _ := ssh.NewSignerFromKey(private)
	var signature ssh.Signature
	if err := ssh.Unmarshal(reply.Signature, &signature); err != nil ||
		signer.PublicKey().Verify([]byte("data"), &signature) != nil || refusal.Error == "" {
		t.Errorf("got %v and %v", reply, refusal)
	}
	if sent, _ := json.Marshal(launcher.Jobs()); strings.Contains(string(sent), strings.Split(key, "\n")[3]) {
		t.Error("the job holds the private key")
	}
}

func TestRun_sendsTheVariablesInOrderOfPrecedence(t *testing.T) {
	r, launcher, spec := scriptedRun(t, func(job.Job, *stream.Stream) []event.Event { return onA(event.OK) })
	writeFile(t, r, "vars.yml", "")
	some := inventory.Vars{"a": true}
	r.SecretVars, spec.ExtraVars, spec.SecretVars, spec.WriteOnlyVars, spec.VarFiles = some, some, some, some, []string{"vars.yml"}
	r.Run(t.Context(), spec)
	var got []string
	for _, vars := range launcher.Jobs()[0].Vars {
		got = append(got, vars.Name+strings.TrimPrefix(vars.File, r.Root))
	}
	if want := "provider /vars.yml extra_vars secret_vars secret_vars_wo terraform_run"; strings.Join(got,
		" ") != want {
		t.Errorf("got %v", got)
	}
}
