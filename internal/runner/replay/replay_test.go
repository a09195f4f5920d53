package replay

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// written writes a replay, and returns its files by name.
func written(t *testing.T, dir string, run Run) map[string]string {
	t.Helper()
	if run.Secrets == nil {
		run.Secrets = new(secret.Set)
	}
	if err := Write(dir, run); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name] = string(content)
		}
		if info, _ := entry.Info(); name != "." && info.Mode()&0o077 != 0 {
			t.Errorf("other users can open %s", name)
		}
		return nil
	})
	return files
}

func TestWrite_leavesOutEverySecretAndNamesIt(t *testing.T) {
	const hidden = "hunter2 \"<é>\"\nhunter2-line"
	run := Run{Secrets: new(secret.Set), Declared: inventory.Inventory{
		Hosts: []inventory.Host{
			{
				Name: "a", Password: "hunter2-a", PrivateKey: "hunter2-key",
				Vars: inventory.Vars{"url": []any{"x:" + hidden}, "kept": "host-value"},
			},
			{Name: "b", BecomePassword: "hunter2-b", Vars: inventory.Vars{"url": map[string]any{hidden: true}}},
		},
		GroupVars: map[string]inventory.Vars{"web": {"ansible_become_pass": "hunter2-group"}},
	}}
	run.Secrets.Add(secret.Declared(hidden, "hunter2-known")...)
	extra, _ := inventory.Vars{"copy": hidden, "big": "x", "kept": "extra-value"}.Render()
	run.Job = job.Job{
		PlaybookContent: "- vars: {token: hunter2-known}",
		Env: job.Env{
			"AWS_SECRET_ACCESS_KEY": "hunter2-env", "URL": "a:hunter2-known@b", "REGION": "env-value",
		},
		Vars: []job.Vars{
			{Name: "provider", Values: []byte(`{"flag": true}`)}, {Name: "extra_vars", Values: extra},
			{Name: "secret_vars_wo", Values: []byte(`{"token": "hunter2-wo"}`)},
		},
		Inventory: job.Inventory{Texts: []string{
			"c ansible_password=hunter2-ini ansible_become_pass='hunter2 x' ansible_port=22\nd ansible_password=\"{{ " +
				"vaulted }}\"",
			"all:\n  vars:\n    ansible_ssh_pass: hunter2 yaml\n    other: hunter2-known\n",
			`{"all": {"vars": {"ansible_password": "hunter2\"hunter2", "n": 1}}}`,
		}},
		Options:        job.Options{ExtraArgs: []string{"-e", "t=hunter2-known"}},
		VaultPasswords: map[string]string{"prod": "hunter2-vault"},
		SSH:            job.SSH{Password: "hunter2-ssh", Login: job.Login{Key: job.Key{Public: "ssh-ed25519 AAAA"}}},
	}
	for _, text := range run.Inventory.Texts {
		run.Secrets.Add(secret.InInventoryText(text)...)
	}
	files := written(t, t.TempDir(), run)
	for name, content := range files {
		if strings.Contains(content, "hunter2") {
			t.Errorf("%s holds a secret:\n%s", name, content)
		}
	}
	for name, texts := range map[string][]string{
		"inventory.json":  {"host-value"},
		"extra_vars.json": {"extra-value"},
		"inventory-text-1": {
			`c ansible_password=LEFT_OUT ansible_become_pass='LEFT_OUT' ansible_port=22`, "{{ vaulted }}",
		},
		"inventory-text-2": {"ansible_ssh_pass: LEFT_OUT\n    other: LEFT_OUT\n"},
		"inventory-text-3": {`"ansible_password": "LEFT_OUT", "n": 1}`},
		"settings.sh":      {"REGION=env-value"},
		Script: {
			"variable url of a and b", "ansible_become_pass of the group web", "variable copy of extra_vars",
			"variable flag of the provider", "token of secret_vars_wo", "AWS_SECRET_ACCESS_KEY", "variable URL",
			"private_key of a",
			"password of a", "become_password of b", "--vault-id prod@prompt", "ssh.password", "ssh.private_key",
			"secrets in extra_args", "secrets in playbook_content", "secrets in the inventory",
		},
	} {
		for _, text := range texts {
			if !strings.Contains(files[name], text) {
				t.Errorf("want %q in %s:\n%s", text, name, files[name])
			}
		}
	}
}

func TestWrite_replacesItsOwnFilesAndNoOthers(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "inventory.json")
	_ = os.WriteFile(mine, []byte("mine"), 0o600)
	err := Write(dir, Run{Secrets: new(secret.Set)})
	if content, _ := os.ReadFile(mine); err == nil || string(content) != "mine" {
		t.Fatalf("got %v, and the file holds %q", err, content)
	}

	dir = t.TempDir()
	written(t, dir, Run{Job: job.Job{PlaybookContent: "[]"}})
	_ = os.WriteFile(filepath.Join(dir, "notes"), []byte("mine"), 0o600)
	files := written(t, dir, Run{Job: job.Job{Playbooks: []string{"/site.yml"}}})
	if _, stale := files["playbook.yml"]; stale || files["notes"] != "mine" {
		t.Errorf("got %q", files)
	}
}

func TestWrite_limitsTheReplayToTheHostsOfTheRun(t *testing.T) {
	declared := inventory.Inventory{
		Hosts:  []inventory.Host{{Name: "a.1"}, {Name: "b", Groups: []string{"db"}}, {Name: "db"}},
		Groups: []inventory.Group{{Name: "db"}},
	}
	for want, hosts := range map[string]job.Inventory{
		"":                        {},
		"web !b":                  {Limit: []string{"web:!b"}},
		"localhost all !b":        {SkipHosts: []string{"b"}},
		"localhost b":             {OnlyHosts: []string{"b"}},
		"localhost db !a.1 !b":    {OnlyHosts: []string{"db"}},
		`web &~(localhost|a\.1)$`: {Limit: []string{"web"}, OnlyHosts: []string{"a.1"}},
	} {
		files := written(t, t.TempDir(), Run{Job: job.Job{Inventory: hosts}, Declared: declared})
		if got := strings.ReplaceAll(files["limit"], "\n", " "); got != want {
			t.Errorf("%+v: got %q, want %q", hosts, got, want)
		}
	}
}
