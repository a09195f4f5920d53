package runner

import (
	"encoding/base64"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/replay"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/scripted"
)

// secretSources put a secret where users do. Some return the event by which a controller makes it known.
var secretSources = map[string]func(r *Runner, s *Spec, text string) event.Event{
	"secret_vars":    inSpec(func(s *Spec, text string) { s.SecretVars = inventory.Vars{"a": []any{text}} }),
	"secret_vars_wo": inSpec(func(s *Spec, text string) { s.WriteOnlyVars = inventory.Vars{"a": text} }),
	"extra_vars": inSpec(func(s *Spec, text string) {
		s.ExtraVars = inventory.Vars{"app": map[string]any{"api_token": text}}
	}),
	"group_vars": inSpec(func(s *Spec, text string) {
		s.Inventory.GroupVars = map[string]inventory.Vars{"all": {"pw": text}}
	}),
	"a URL": inSpec(func(s *Spec, text string) {
		s.Inventory.Hosts[0].Vars = inventory.Vars{"db": "postgres://" + url.UserPassword("app", text).String() +
			"@db/app"}
	}),
	"inventory text": inSpec(func(s *Spec, text string) {
		s.InventoryTexts = []string{fmt.Sprintf("all: {vars: {db_password: %q}}", text)}
	}),
	"environment":     inSpec(func(s *Spec, text string) { s.Environment = job.Env{"VAULT_TOKEN": text} }),
	"become_password": inSpec(func(s *Spec, text string) { s.Inventory.Hosts[0].BecomePassword = text }),
	"ssh.password":    inSpec(func(s *Spec, text string) { s.SSH.Password = text }),
	"vault_passwords": inSpec(func(s *Spec, text string) { s.VaultPasswords = map[string]string{"default": text} }),
	"state":           inSpec(func(s *Spec, text string) { s.Earlier.Secrets = secret.Declared(text) }),
	"the provider": func(r *Runner, _ *Spec, text string) event.Event {
		r.SecretVars = inventory.Vars{"a": text}
		return event.LogLine{}
	},
	"a password file": func(r *Runner, s *Spec, text string) event.Event {
		s.Options.ExtraArgs = []string{"--become-password-file", "become"}
		_ = os.WriteFile(r.Abs("become"), []byte(text+"\n"), 0o600)
		return event.LogLine{}
	},
	"a vault": func(_ *Runner, _ *Spec, text string) event.Event {
		return event.Decrypted{Variables: []event.Variable{{Name: "licence", Value: text}}}
	},
	"a file of variables": func(_ *Runner, _ *Spec, text string) event.Event {
		return event.Secret{Text: text}
	},
}

func inSpec(put func(s *Spec, text string)) func(*Runner, *Spec, string) event.Event {
	return func(_ *Runner, s *Spec, text string) event.Event {
		put(s, text)
		return event.LogLine{}
	}
}

var spellings = map[string]func(string) string{
	"plain": func(text string) string { return text },
	"JSON":  strconv.QuoteToASCII,
	"shell": func(text string) string { return strings.ReplaceAll(text, "'", `'"'"'`) },
	"URL":   url.QueryEscape,
	"hex":   func(text string) string { return hex.EncodeToString([]byte(text)) },
	"Base64": func(text string) string {
		return base64.StdEncoding.EncodeToString([]byte("user:"[:len(text)%3] + text + "\n"))
	},
}

// shownEverywhere returns events that hold a text in every place that a playbook can put one.
func shownEverywhere(text string) []event.Event {
	changed := scripted.Task("a", "Change "+text, event.Changed, func(e *event.TaskEnded) {
		e.Action, e.Detail = "debug", text
	})
	failed := scripted.Task("made-"+text, "t", event.Failed, func(e *event.TaskEnded) {
		e.Path, e.Message = "tasks/"+text+".yml:1", "refused "+text
	})
	return slices.Concat(changed, failed, []event.Event{
		event.PlayStarted{Name: text, Pattern: text}, event.LogLine{Stream: "stderr", Line: text},
		event.Warning{Summary: "A warning", Detail: text},
		event.TaskDiff{Task: event.Task{Host: "a"}, File: text, Lines: "+" + text},
		event.Notified{Handlers: []job.Notification{{Host: "a", Name: text}}},
		event.Output{Host: "a", Name: "url", Value: map[string]any{"deep": []any{text}}},
	})
}

func TestRun_noSecretReachesWhatIsShownOrStored(t *testing.T) {
	base, launcher, _ := scriptedRun(t, nil)
	_ = flag.Set("rapid.checks", "300") // Each of these writes a log and a replay.
	defer func() { _ = flag.Set("rapid.checks", "1000") }()
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringMatching(`[A-Z]{4}[0-9][a-z "'\\@#%/é日]{0,12}[A-Z]{6}`).Draw(rt, "secret")
		source := rapid.SampledFrom(slices.Sorted(maps.Keys(secretSources))).Draw(rt, "source")
		spelled := spellings[rapid.SampledFrom(slices.Sorted(maps.Keys(spellings))).Draw(rt, "spelling")](text)

		r, replays, shown := *base, t.TempDir(), ""
		t.Setenv(replay.Variable, replays)
		spec := Spec{Purpose: job.Apply, Playbook: Playbook{Path: "site.yml"}, Progress: func(line string) {
			shown += line
		}}
		spec.Inventory.Hosts = []inventory.Host{{Name: "a"}, {Name: "b", Vars: inventory.Vars{"copy": spelled}}}
		announcement := secretSources[source](&r, &spec, text)
		launcher.Script = func(job.Job, *stream.Stream) []event.Event {
			return scripted.Playbook([]string{"a"}, []event.Event{announcement}, shownEverywhere(spelled))
		}
		result := r.Run(rt.Context(), spec)
		if !result.Outputs[""]["url"].Sensitive {
			rt.Fatal("the output is not sensitive")
		}
		result.Outputs, result.Given = nil, nil
		shown += fmt.Sprint(result, result.Failure, result.Preview())
		files, _ := filepath.Glob(replays + "/site/*")
		for _, file := range append(files, result.LogFile) {
			content, _ := os.ReadFile(file)
			shown += string(content)
		}
		if strings.Contains(shown, spelled[4:len(spelled)-3]) {
			rt.Fatalf("%q is in: %s", spelled, shown)
		}
	})
}

func TestRun_onlyASecretMovesAnOutput(t *testing.T) {
	r, _, spec := scriptedRun(t, func(job.Job, *stream.Stream) []event.Event {
		output := func(name, value string) event.Event {
			return event.Output{Host: "a", Name: name, Value: value}
		}
		return onA(event.OK, event.Decrypted{Variables: []event.Variable{{Name: "tier", Value: "prod"}}},
			output("plain", "prod 3600seconds Earlier-Token-1"), output("url", "db://app:Hunter-22@db"))
	})
	spec.ExtraVars = inventory.Vars{"token_ttl": "3600seconds", "db_pw": "Hunter-22"}
	spec.Earlier.Secrets = secret.InOutput("token", "Earlier-Token-1")
	result := r.Run(t.Context(), spec)
	if outputs := result.Outputs[""]; outputs["plain"].Sensitive ||
		!strings.Contains(fmt.Sprint(result.Warnings), "url holds a secret from db_pw") {
		t.Errorf("got %v and %v", outputs, result.Warnings)
	}
}
