package ansible

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// Requirements returns a directory that holds the roles and collections which a requirements file lists, and the
// files that they were installed from. It installs them unless another run has, from the same files.
func (p Programs) Requirements(
	ctx context.Context, file, cacheDir string, take func(event.Event),
) (dir string, uses []job.FileUse, err error) {
	dir, err = paths.RequirementsDir(file, cacheDir, p.Dir)
	if err != nil {
		return "", nil, err
	}
	if uses, isCurrent := p.installed(dir); isCurrent {
		return dir, uses, nil
	}

	if err := os.MkdirAll(cacheDir, 0o755); err != nil {
		return "", nil, err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", nil, errors.Join(context.Cause(ctx), err)
	}
	defer lock.Close()
	if uses, isCurrent := p.installed(dir); isCurrent {
		return dir, uses, nil
	}

	// The directory gets its name only when it is complete.
	partial := dir + ".partial"
	defer os.RemoveAll(partial)
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", nil, err
	}
	take(event.Progress{Line: "installing the roles and collections of " + filepath.Base(file)})
	uses, err = p.install(ctx, file, partial, take)
	if err != nil {
		return "", uses, err
	}
	if err := errors.Join(p.writeReceipt(partial, uses), os.RemoveAll(dir)); err != nil {
		return "", uses, err
	}
	return dir, uses, os.Rename(partial, dir)
}

// install runs ansible-galaxy under the observer, and returns the files that it used.
func (p Programs) install(ctx context.Context, file, dir string, take func(event.Event)) ([]job.FileUse, error) {
	p.writePython()
	if err := p.Workspace.Err(); err != nil {
		return nil, err
	}
	notesFile := p.Workspace.Path("galaxy-notes")
	notes, err := observe.Follow(notesFile)
	if err != nil {
		return nil, err
	}
	// It is observed as a local module is: both keep a file's mode, and look at much of the machine.
	observer, _ := json.Marshal(map[string]any{"notes_file": notesFile, "skipped": []string{dir}, "module": true})
	env := job.Env{
		"ANSIBLE_ROLES_PATH":       filepath.Join(dir, "roles"),
		"ANSIBLE_COLLECTIONS_PATH": filepath.Join(dir, "collections"),
		// Otherwise a collection that came with the ansible package counts as installed, whatever version then runs.
		"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
		"TF_ANSIBLE_OBSERVER":               string(observer),
		// Python imports sitecustomize.py from there, which starts the observer.
		"PYTHONPATH": strings.TrimSuffix(p.Workspace.Path(pluginsDir+"/site")+":"+p.Env["PYTHONPATH"], ":"),
	}
	text := func(line string) { take(event.LogLine{Line: line}) }
	command := append(p.galaxyCommand(), "install", "--role-file="+file)
	err = p.run(ctx, command[0], command[1:], env, streams{stdout: lines(text), stderr: text})
	uses, notesErr := notes.Finish()
	if err == nil && !notes.Started() {
		take(event.Warning{
			Summary: "The files that ansible-galaxy read are not tracked",
			Detail: "It ignores PYTHONPATH, so only the requirements file itself counts. Add the local files that " +
				"it names to watch, and remove " + filepath.Dir(dir) + " when they change.",
		})
	}
	return p.inputsOnly(uses), cmp.Or(err, notesErr)
}

// ignoresEnvironment matches the first line of a script whose Python ignores PYTHONPATH, as pipx writes it.
var ignoresEnvironment = regexp.MustCompile(`^#! ?(/\S*python[\d.]*) -\w*[EI]`)

func (p Programs) galaxyCommand() []string {
	path, _ := p.Find("ansible-galaxy") // Running it reports a program that is missing.
	if script, err := os.Open(path); err == nil {
		defer script.Close()
		line, _ := bufio.NewReader(script).ReadSlice('\n')
		if match := ignoresEnvironment.FindSubmatch(line); match != nil {
			return []string{string(match[1]), path}
		}
	}
	return []string{"ansible-galaxy"}
}

// inputsOnly drops what ansible-galaxy wrote, such as its log, and what it only came across on this machine.
func (p Programs) inputsOnly(uses []job.FileUse) []job.FileUse {
	written := map[string]bool{}
	for _, use := range uses {
		written[use.Path] = written[use.Path] || use.Use == job.UseWritten || use.Use == job.UseNever
	}
	return slices.DeleteFunc(uses, func(use job.FileUse) bool {
		return written[use.Path] || p.Places.IsMachines(use.Path) && !use.Content
	})
}
