package send

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheProjectEndsAsTheRunLeftIt(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "a/a/é x", "b/a"})
	content := rapid.SampledFrom([]string{
		"", "one", "two", strings.Repeat("long", chunkBytes/2), "-> c", "remove", "chmod",
	})
	edits := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) [2]string {
		return [2]string{"infra/" + name.Draw(r, "name"), content.Draw(r, "content")}
	}), 0, 6)
	rapid.Check(t, func(r *rapid.T) {
		m := newMachine(t, map[string]string{"infra/site.yml": "", "home/site.yml": ""})
		m.rules.Patterns = []string{m.path("home")}
		edit := func(edits [][2]string) {
			for _, edit := range edits {
				path := m.path(edit[0])
				if edit[1] == "chmod" {
					_ = os.Chmod(path, 0o700)
					continue
				}
				for dir := filepath.Dir(path); dir != m.top; dir = filepath.Dir(dir) {
					if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
						m.must(os.Remove(dir))
					}
				}
				m.must(os.RemoveAll(path))
				if edit[1] != "remove" {
					m.write(map[string]string{edit[0]: edit[1]})
				}
			}
		}
		state := func() map[string]string {
			files := m.files()
			m.must(filepath.Walk(m.top, func(path string, info fs.FileInfo, err error) error {
				files[path] = info.Mode().String()
				return err
			}))
			return files
		}
		edit(edits.Draw(r, "before"))
		before, s := state(), m.selection()
		var arrived, left map[string]string
		err := s.Keep(m.inContainer(s, func() {
			arrived = state()
			edit(edits.Draw(r, "run"))
			left = state()
		}))
		if !maps.Equal(arrived, before) || !maps.Equal(state(), left) || err != nil {
			r.Fatalf("%v\nbefore  %.30q\narrived %.30q\nleft    %.30q\nkept    %.30q", err, before, arrived, left,
				state())
		}
	})
}

func TestChangesLandOnlyInWhatWasSent(t *testing.T) {
	files := map[string]string{
		"infra/site.yml": "", "infra/.git/config": "ours", "infra/terraform.tfstate": "ours", "infra/git": "-> .git",
		"infra/out": "-> ../outside", "outside/file": "ours", "shared/role": "ours",
	}
	m := newMachine(t, files)
	m.rules.Patterns = []string{m.path("shared"), m.path("later/deep")}
	s := m.selection()
	m.write(map[string]string{"forged": "theirs"})
	info, err := os.Stat(m.path("forged"))
	m.must(err)
	for _, name := range []string{
		"outside/file", "infra/out/file", "infra/out/new/file", "infra/../outside/file", "infra/.git/config",
		"infra/.GIT/config", "infra/git/config", "infra/terraform.tfstate", "infra/.terraform/providers/p",
		"infra.old/file",
	} {
		for _, e := range []entry{
			{Mode: info.Mode()}, {Removed: true}, {Mode: fs.ModeDir}, {Mode: fs.ModeSymlink, Target: "x"},
		} {
			e.Path = m.top + "/" + name
			var changes bytes.Buffer
			m.must(writeEntries(&changes, func(out writer) error {
				m.must(out.encoder.Encode(e))
				if e.Mode.IsRegular() && !e.Removed {
					return out.encoder.Encode([]byte{})
				}
				return nil
			}))
			if err := s.Keep(&changes); err == nil && !e.Mode.IsDir() {
				t.Errorf("nothing was said about %+v", e)
			}
		}
	}
	err = s.Keep(m.inContainer(s, func() {
		m.write(map[string]string{"infra/link": "-> ../outside", "shared/new": "theirs", "later/deep/new": "theirs"})
	}))
	if err == nil || !strings.Contains(err.Error(), "link, and that could not be kept: it is a link that leads out") {
		t.Errorf("the error is %v", err)
	}
	maps.Copy(files, map[string]string{"forged": "theirs", "shared/new": "theirs", "later/deep/new": "theirs"})
	m.wantFiles(files)
}

func TestNothingThatTheRunNeverSawIsLost(t *testing.T) {
	m := newMachine(t, map[string]string{
		"infra/play/edited": "sent", "infra/play/removed": "sent", "infra/password": "old",
		"infra/play/ansible.log": "old\n",
	})
	m.playbookIn("infra/play")
	m.job.Env = map[string]string{"ANSIBLE_LOG_PATH": "ansible.log"}
	s := m.selection()
	changes := m.inContainer(s, func() {
		m.write(map[string]string{
			"infra/play/edited": "run", "infra/play/same": "same", "infra/password": "new",
			"infra/play/ansible.log": "new\n",
		})
		m.must(os.Remove(m.path("infra/play/removed")))
	})
	m.write(map[string]string{
		"infra/play/edited": "meanwhile", "infra/play/removed": "meanwhile", "infra/play/same": "same",
	})
	err := s.Keep(changes)
	for _, want := range []string{
		"play/edited, and that could not be kept: something else changed it", `add "password" to controller.files`,
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "play/same") {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	m.wantFiles(map[string]string{
		"infra/play/edited": "meanwhile", "infra/play/removed": "meanwhile", "infra/play/same": "same",
		"infra/password": "old", "infra/play/ansible.log": "old\nnew\n",
	})
}

func TestRequirementsAreCachedWholeOrNotAtAll(t *testing.T) {
	m := newMachine(t, map[string]string{
		"infra/requirements.yml": "roles:\n  - src: ../role.tgz # ours\n  # - src: ../old.tgz\n  - {src: " +
			"'https://example.com/x'}\n",
		"role.tgz": "", "old.tgz": "", "infra/.terraform/ansible/galaxy/older/x": "",
	})
	m.job.RequirementsFile = m.path("infra/requirements.yml")
	m.wantSent("infra/requirements.yml", "role.tgz")
	s, before := m.selection(), m.files()
	installed := s.galaxyEntry[len(m.top)+1:] + "/roles/r/main.yml"
	changes := m.inContainer(s, func() {
		m.write(map[string]string{installed: "role", s.galaxyEntry[len(m.top):] + ".lock": ""})
	})

	if err := s.Keep(bytes.NewReader(changes.Bytes()[:changes.Len()-2])); err == nil {
		t.Error("a stream that was cut short gave no error")
	}
	m.wantFiles(before)
	for range 2 { // As from two slices.
		m.must(s.Keep(bytes.NewBuffer(changes.Bytes())))
	}
	before[installed] = "role"
	m.wantFiles(before)
	m.wantSent("infra/requirements.yml", "role.tgz", installed)

	s = m.selection()
	m.must(s.Keep(m.inContainer(s, func() { m.write(map[string]string{installed + "c": "left by a task"}) })))
	m.wantFiles(before)
	m.must(s.Keep(m.inContainer(s, func() {
		m.write(map[string]string{"partial/roles/r/other.yml": "installed again"})
		m.must(errors.Join(os.RemoveAll(s.galaxyEntry), os.Rename(m.path("partial"), s.galaxyEntry)))
	})))
	m.wantSent("infra/requirements.yml", "role.tgz", strings.Replace(installed, "main", "other", 1))
}
