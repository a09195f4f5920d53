//go:build container

package acceptance

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func toHost(expression string) string {
	return `{raw: 'echo {{ (` + strings.ReplaceAll(expression, "'", "''") + `) | string | quote }} >> "$LAB_DIR/got"'}`
}

// fileSteps are tasks that use a directory, which stands in them as PLACE. One that reads gives the host its result.
var fileSteps = []string{
	toHost("lookup('file', 'PLACE/old', errors='ignore')"),
	toHost("lookup('password', 'PLACE/old')"),
	toHost("lookup('password', 'PLACE/new seed=1')"),
	toHost("query('fileglob', 'PLACE/*.pub') | map('basename') | sort"),
	toHost("query('first_found', ['PLACE/absent', 'PLACE/a.pub'], skip=true) | map('basename')"),
	toHost("'PLACE/old' | expanduser is exists"),
	toHost("lookup('pipe', 'cat PLACE/old || true')"),
	`{find: {paths: PLACE}, register: found, delegate_to: localhost}` + "\n    - " + toHost("found.matched"),
	`{copy: {content: copied, dest: "{{ 'PLACE/old' | expanduser }}"}, delegate_to: localhost}`,
	`{file: {path: PLACE/a.pub, state: absent}, delegate_to: localhost}`,
	`{shell: 'mkdir -p PLACE; echo made > PLACE/made', delegate_to: localhost}`,
	`{fetch: {src: /etc/passwd, dest: PLACE/fetched, flat: true}}`,
}

// The directories are in the project, beside it, in the home, and temporary.
var fileDirs = []string{"./data", "../beside", "~/visible", "~/.hidden", "SCRATCH"}

// filesTrial is a generated playbook, and the directories that controller.files names.
type filesTrial struct {
	steps []string
	dirs  []string
	named []string
}

func newFilesTrial(random *rand.Rand) (trial filesTrial) {
	for range 3 {
		trial.steps = append(trial.steps, fileSteps[random.IntN(len(fileSteps))])
		trial.dirs = append(trial.dirs, fileDirs[random.IntN(len(fileDirs))])
	}
	for _, dir := range trial.dirs {
		if random.IntN(3) > 0 && dir != "SCRATCH" {
			trial.named = append(trial.named, fmt.Sprintf("%q", dir))
		}
	}
	return trial
}

// run returns the output of an apply, what the host got, and the files that last on Terraform's machine.
func (trial filesTrial) run(
	p *project, inContainer bool,
) (out string, failed bool, got string, files map[string]string) {
	scratch := filepath.Join(p.tmp, "scratch")
	lasting := []string{p.path("data"), p.path("../beside"), p.home + "/visible", p.home + "/.hidden"}
	for _, dir := range append(lasting, scratch) {
		p.remove(dir)
		p.write(dir+"/old", "old in "+filepath.Base(dir)+"\n")
		p.write(dir+"/a.pub", "")
	}
	p.remove(p.hosts["a"].Dir + "/got")
	p.remove("terraform.tfstate")
	var tasks []string
	for i, step := range trial.steps {
		tasks = append(tasks, strings.ReplaceAll(step, "PLACE", strings.Replace(trial.dirs[i], "SCRATCH", scratch, 1)))
	}
	p.write("site.yml", play(append(tasks, toHost("'end'"))...))
	p.site("")
	if inContainer {
		p.site("controller {\n" + p.controllerFields(image(p.t)) + "files = [" + strings.Join(trial.named, ", ") +
			"]\n}")
	}
	out, status := p.try(cli, "apply", "-auto-approve", "-no-color")
	files = map[string]string{}
	for _, dir := range lasting {
		must(p.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path] = p.read(path)
			}
			return err
		}))
	}
	return out, status != 0, onHost(p.hosts["a"], "got"), files
}

func TestAccContainer_doesWhatALocalRunDoesOrStopsFirst(t *testing.T) {
	t.Parallel()
	for number := range trials(8) {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			p, trial := newProject(t, "a"), newFilesTrial(rand.New(rand.NewPCG(seed.Value(), uint64(number))))
			p.write("../.git/HEAD", "")
			localOut, localFailed, want, wantFiles := trial.run(p, false)
			if localFailed {
				t.Fatalf("the local run failed:\n%s", brief(localOut))
			}
			out, failed, got, files := trial.run(p, true)
			isNamed := func(dir string) bool {
				return containsText(brief(out), strings.TrimLeft(strings.Replace(dir, "SCRATCH", "scratch", 1), "./~"))
			}
			needsNoMore := !slices.ContainsFunc(trial.dirs, func(dir string) bool {
				return dir != "./data" && !slices.Contains(trial.named, fmt.Sprintf("%q", dir))
			})
			switch {
			case !failed && (got != want || !maps.Equal(files, wantFiles)):
				t.Errorf("the host got %q, want %q\nthe files are %.20q, want %.20q", got, want, files, wantFiles)
			case failed && (needsNoMore || !strings.HasPrefix(want, got) || !slices.ContainsFunc(trial.dirs, isNamed)):
				t.Errorf("the host got %q, want the start of %q\n%s", got, want, brief(out))
			}
			if t.Failed() {
				t.Logf("seed %d, controller.files = %v\n%s", seed.Value(), trial.named, p.read("site.yml"))
			}
		})
	}
}

func TestAccContainer_aWriteThatCannotComeBackStopsTheRunFirst(t *testing.T) {
	p := newContainerProject(t, "a")
	p.write("site.yml", play(toHost("lookup('password', '~/.secrets/db')")))
	p.site("")
	p.applyFails("the run writes ~/.secrets", "to controller.files")

	files := "controller {\n" + p.controllerFields(image(t)) + "files = [\"~/.secrets\"]\n}\n"
	for _, trigger := range []string{"triggers = 1", "triggers = 2"} {
		p.site(files + trigger)
		p.apply()
	}
	password := p.read(p.home + "/.secrets/db")
	p.wantFile("a", "got", password+password)

	p.write("site.yml", play(`{copy: {content: copied, dest: ~/.secrets/copy}, delegate_to: localhost}`))
	p.apply()
	p.contains(p.read(p.home+"/.secrets/copy"), "copied")

	readOnly := p.path("ansible")
	must(t, os.Mkdir(readOnly, 0o755))
	p.exec(lookPath(t, "mount"), "-t", "tmpfs", "-o", "ro", "tmpfs", readOnly)
	defer p.exec(lookPath(t, "umount"), readOnly)
	p.write("site.yml", play(toHost("lookup('password', 'ansible/db')")))
	p.applyFails("cannot be written on Terraform's machine: read-only file system")
	p.wantFile("a", "got", password+password)
}

func TestAccContainer_aKeyThatAVariableNamesIsNamed(t *testing.T) {
	p := newContainerProject(t, "a")
	p.write(p.home+"/.ssh/id_deploy", p.lab.Key.Private)
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH("user = local.user", "", `host_vars = { a = { ansible_ssh_private_key_file = "~/.ssh/id_deploy" } }`)
	p.applyFails("a variable names the key ~/.ssh/id_deploy", "ssh.private_key_file")
}
