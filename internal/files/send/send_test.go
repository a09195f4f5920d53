package send

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const loginKey = "-----BEGIN OPENSSH PRIVATE KEY-----\nfirstline\nsecondline\n-----END OPENSSH PRIVATE KEY-----\n"

// machine is a directory that holds Terraform's directory "infra", a home, and whatever else a test writes.
type machine struct {
	*testing.T
	top   string
	job   job.Job
	rules Rules
	// inside is the job as the container gets it.
	inside job.Job
}

func newMachine(t *testing.T, files map[string]string) *machine {
	m := &machine{T: t, top: paths.Resolve(t.TempDir())}
	t.Setenv("HOME", m.path("home"))
	m.job = job.Job{
		Purpose: job.Apply, Root: m.path("infra"), WorkingDir: m.path("infra"), PlaybookDir: m.path("infra"),
		GalaxyDir: m.path("infra/.terraform/ansible/galaxy"),
	}
	m.rules = Rules{DataDir: m.path("infra/.terraform"), LogDir: m.path("infra/logs"), Keys: []string{loginKey}}
	m.write(files)
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.top, name) }

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// write makes files, and a link for content that starts with an arrow.
func (m *machine) write(files map[string]string) {
	for name, content := range files {
		m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			m.must(os.Symlink(target, m.path(name)))
		} else {
			m.must(os.WriteFile(m.path(name), []byte(content), 0o644))
		}
	}
}

// files is the reverse of write.
func (m *machine) files() map[string]string {
	files := map[string]string{}
	m.must(filepath.WalkDir(m.top, func(path string, entry fs.DirEntry, err error) error {
		if target, linkErr := os.Readlink(path); linkErr == nil {
			files[path[len(m.top)+1:]] = "-> " + target
		} else if content, readErr := os.ReadFile(path); readErr == nil {
			files[path[len(m.top)+1:]] = string(content)
		}
		return err
	}))
	return files
}

func (m *machine) wantFiles(want map[string]string) {
	m.Helper()
	if got := m.files(); !maps.Equal(got, want) {
		m.Errorf("files:\n%q\nwant:\n%q", got, want)
	}
}

func (m *machine) playbookIn(dir string) {
	m.job.WorkingDir, m.job.PlaybookDir, m.job.Playbooks = m.path(dir), m.path(dir), []string{m.path(dir + "/site.yml")}
}

func (m *machine) selection() *Selection {
	m.Helper()
	s, j, err := Select(m.job, m.rules)
	m.inside = j
	m.must(err)
	return s
}

// inContainer moves the machine's files aside, receives the selected ones in their place, and calls run.
// It returns the changes that run made.
func (m *machine) inContainer(s *Selection, run func()) *bytes.Buffer {
	m.Helper()
	var sent, changes bytes.Buffer
	m.must(s.Send(&sent))
	m.must(os.Rename(m.top, m.top+".aside"))
	for _, mount := range s.mounts {
		m.must(os.MkdirAll(mount, 0o755))
	}
	dirs := []string{m.job.Root}
	if m.job.RequirementsFile != "" {
		dirs = append(dirs, m.job.GalaxyDir)
	}
	received, err := Receive(&sent, s.mounts, dirs...)
	m.must(err)
	run()
	m.must(received.SendChanges(&changes))
	m.must(os.RemoveAll(m.top))
	m.must(os.Rename(m.top+".aside", m.top))
	return &changes
}

func (m *machine) wantSent(want ...string) {
	m.Helper()
	m.inContainer(m.selection(), func() {
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(m.files())); !slices.Equal(got, want) {
			m.Errorf("sent:\n%q\nwant:\n%q", got, want)
		}
	})
}

func zipOf(name string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	_, _ = archive.Create(name)
	_ = archive.Close()
	return content.String()
}

func TestStatePlansAndLoginKeysAreNeverSentEvenIfNamed(t *testing.T) {
	quotedKey, _ := json.Marshal(loginKey)
	m := newMachine(t, map[string]string{
		"infra/site.yml": "", "infra/main.tf": "", "infra/app.zip": zipOf("app"), "infra/logs/notes.txt": "",
		"infra/tls.key": strings.ReplaceAll(loginKey, "second", "other"), "infra/.gitignore": "",

		"infra/terraform.tfstate": "", "infra/terraform.tfstate.backup": "", "infra/terraform.tfstate.d/prod/x": "",
		"infra/renamed.json": "{\r\n  \"version\": 4,\r\n  \"terraform_version\": \"1.15.5\"",
		"infra/out":          zipOf("tfplan"),
		"infra/.git/config":  "", "infra/roles/sub/.git": "", "infra/.terraform/providers/p": "",
		"infra/env/.terraform/x": "",
		"infra/logs/site.log":    "", "infra/keys/crlf": strings.ReplaceAll(loginKey, "\n", "\r\n"),
		"infra/keys/file": "unusual", "infra/keys/copy.pem": "-----BEGIN file",
		"infra/a.tfvars.json": string(quotedKey),
		"home/id":             "-----BEGIN file",
	})
	m.rules.KeyFiles = []string{m.path("infra/keys/file"), m.path("home/id")}
	m.rules.Patterns = []string{m.path("infra/**"), m.path("home/id")}
	m.wantSent("infra/site.yml", "infra/main.tf", "infra/app.zip", "infra/logs/notes.txt", "infra/tls.key",
		"infra/.gitignore")
}

func TestWhatTheConfigurationNamesIsSentAndNothingElse(t *testing.T) {
	sent := map[string]string{
		"infra/.terraform/modules/web/site.yml": "", "infra/.terraform/modules/db/files/schema.sql": "",
		"infra/.terraform/modules/web/ansible.cfg": "[defaults]\r\nRoles_Path: ../../../../roles:~/roles:/usr/share " +
			"; ours\r\nvault_identity_list = dev@~/.vault\r\n",
		"roles/a/tasks/main.yml": "", "home/roles/b/tasks/main.yml": "", "home/.vault": "", "collections/c": "",
		"inventory/hosts": "", "inventory/group_vars/all.yml": "", "vars [1]/é.yml": "-> ../real/vars.yml",
		"real/vars.yml":     "",
		"infra/certs/a.pem": "", "vars [1]/deep/b.j2": "",
	}
	m := newMachine(t, sent)
	m.write(map[string]string{
		"infra/main.tf": "", "infra/.terraform/modules/db/main.tf": "", "inventory/other": "", "real/other": "",
		"vars [1]/deep/b.txt": "", "home/.ssh/id": "", "elsewhere/x": "",
	})
	m.playbookIn("infra/.terraform/modules/web")
	m.job.DefaultConfig = m.path("infra/.terraform/modules/web/ansible.cfg")
	m.job.Env = job.Env{"ANSIBLE_COLLECTIONS_PATH": m.path("collections")}
	m.job.Inventory.Files = []string{m.path("inventory/hosts")}
	values, _ := json.Marshal([]string{
		".terraform/modules/db/files", m.path("infra/certs"), m.path("elsewhere"), m.path("infra"),
	})
	m.job.Vars = []job.Vars{{File: m.path("vars [1]/é.yml")}, {Values: values}}
	m.rules.Patterns = []string{m.path("vars [1]/**/*.j2")}
	m.wantSent(slices.Collect(maps.Keys(sent))...)
}

func TestTerraformsOwnFilesAreSentOnlyIfNamed(t *testing.T) {
	m := newMachine(t, map[string]string{
		"infra/site.yml": "", "infra/roles/r/files/main.tf": "", "infra/named.tfvars.json": "", "infra/listed.tf": "",
		"infra/main.tf": "", "infra/envs/PROD.TFVARS": "", "infra/terragrunt.hcl": "", "infra/s3.tfbackend": "",
		"infra/vars":      "-> envs/PROD.TFVARS",
		"infra/plan.json": `{"checks": [{"a": 1}], "format_version": "1.2", "terraform_version": "1"}`,
		"infra/app.json":  `{"version": 1, "tools": {"terraform_version": "1"}}`,
	})
	m.job.Vars = []job.Vars{{File: m.path("infra/named.tfvars.json")}}
	m.rules.Patterns, m.rules.Watch = []string{m.path("infra/list*"), m.path("infra/plan.json")}, []string{m.path(
		"infra/**")}
	m.wantSent("infra/site.yml", "infra/roles/r/files/main.tf", "infra/named.tfvars.json", "infra/listed.tf",
		"infra/app.json", "infra/vars")
}

func TestSettingsAreReadAsPythonReadsThem(t *testing.T) {
	t.Setenv("SECRETS", "../secrets")
	for _, text := range []string{
		"[defaults]\n  forks = 5\n  vault_password_file = ../secrets/pw\n",
		"[defaults]\nvault_password_file = ../secrets/pw\t; ours",
		"[defaults]\r\nansible_managed = `made\r\nVAULT_PASSWORD_FILE: ../secrets/pw\r\n",
		"[defaults] ; all\n# a\n\nvault_password_file = $SECRETS/pw\n[other]\nvault_password_file = x\n",
		"[DEFAULT]\nvault_password_file = {{CWD}}/../secrets/pw\n[defaults]\n",
		"[defaults]\n\tvault_identity_list = a@x,\n\t\t'b@${HOME}/../secrets/pw'\n\tforks = 1\n",
	} {
		m := newMachine(t, map[string]string{"infra/ansible.cfg": text, "secrets/pw": "", "secrets/other": ""})
		m.job.DefaultConfig = m.path("infra/ansible.cfg")
		m.wantSent("infra/ansible.cfg", "secrets/pw")
	}
}

func TestASearchPathInTheHomeAlsoLeadsToTheImagesContent(t *testing.T) {
	m := newMachine(t, map[string]string{
		"home/.ansible.cfg": "[defaults]\nroles_path = roles:~/.ansible/roles", "infra/site.yml": "",
	})
	m.wantSent("home/.ansible.cfg", "infra/site.yml")
	want := m.path("home/roles") + ":" + m.path("home/.ansible/roles") + ":$ANSIBLE_HOME/roles"
	if got := m.inside.Env["ANSIBLE_ROLES_PATH"]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLocalRequirementsAreSentInEveryForm(t *testing.T) {
	for _, text := range []string{
		"- ../a role.tgz", "- src: >-\n    ../a role.tgz\n", `{"roles": [{"name": "x", "src": "../a role.tgz"}]}`,
		"collections:\r\n  - {name: '../a role.tgz', type: file}\r\n", "- ../a role.tgz,v1,name", "- include: more.yml",
	} {
		m := newMachine(t, map[string]string{
			"infra/requirements.yml": text, "infra/more.yml": "", "a role.tgz": "", "other": "",
		})
		if strings.Contains(text, "include") {
			m.write(map[string]string{"infra/more.yml": "- src: ../a role.tgz"})
		}
		m.job.RequirementsFile = m.path("infra/requirements.yml")
		m.wantSent("infra/requirements.yml", "infra/more.yml", "a role.tgz")
	}
}

func TestLinksAreFollowedWithinTheRepositoryOnly(t *testing.T) {
	m := newMachine(t, map[string]string{
		"repo/.git/HEAD": "", "repo/infra/roles/common": "-> ../../library/common", "repo/library/common/main.yml": "",
		"repo/library/other": "", "repo/infra/out": "-> ../../secret", "secret": "", "repo/infra/loop": "-> .",
	})
	m.job.Root = m.path("repo/infra")
	m.playbookIn("repo/infra")
	m.wantSent("repo/infra/roles/common", "repo/library/common/main.yml", "repo/infra/out", "repo/infra/loop")
}

func TestAProjectInTheHomeDirectoryLeavesItsDotfiles(t *testing.T) {
	m := newMachine(t, map[string]string{
		"home/site.yml": "", "home/.ssh/id": "", "home/.netrc": "", "home/files/.env": "",
	})
	m.job.Root = m.path("home")
	m.playbookIn("home")
	m.wantSent("home/site.yml", "home/files/.env")
}

func TestWhatCannotBeSentIsRefused(t *testing.T) {
	m := newMachine(t, map[string]string{"infra/disk.img": ""})
	m.job.Vars = []job.Vars{{File: "/etc/passwd"}}
	if _, _, err := Select(m.job, m.rules); err == nil || !strings.Contains(err.Error(), "passwd cannot be sent") {
		t.Errorf("a file in /etc: %v", err)
	}
	m.must(os.Truncate(m.path("infra/disk.img"), maxBytes+1))
	if _, _, err := Select(m.job, m.rules); err == nil ||
		!strings.Contains(err.Error(), "limit of 1 GiB at "+m.path("infra/disk.img")) {
		t.Errorf("too much: %v", err)
	}
}
