package ansible

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/python"
)

const pluginsDir = "plugins"

// Playbook runs ansible-playbook with our plugins. Events and lines of text arrive from several goroutines.
func (p Programs) Playbook(ctx context.Context, command Command, manifest Manifest, take func(event.Event)) error {
	// The inventory plugin starts the others, and gives these variables back to the user: see startup.py.
	borrowed := job.Env{
		"ANSIBLE_INVENTORY_PLUGINS": p.Workspace.Path(pluginsDir + "/inventory_plugins"),
		"ANSIBLE_INVENTORY_ENABLED": "terraform_inventory",
		"LC_ALL":                    utf8Locale,
	}
	// The options add to the configured tags, so the variables have to replace those.
	if len(command.Tags) > 0 {
		borrowed[job.TagsVariable] = strings.Join(command.Tags, ",")
	}
	if len(command.SkipTags) > 0 {
		borrowed[job.SkipTagsVariable] = strings.Join(command.SkipTags, ",")
	}
	if err := p.installPlugins(manifest, borrowed); err != nil {
		return err
	}
	var eventsErr error
	text := func(stream string) func(string) {
		return func(line string) { take(event.LogLine{Line: line, Stream: stream}) }
	}
	err := p.run(ctx, "ansible-playbook", command.Args(), command.Env().With(borrowed), streams{
		stdout: lines(text("stdout")),
		stderr: text("stderr"),
		events: func(r io.Reader) { eventsErr = readEvents(r, take) },
	})
	// A program that is killed may leave half an event, which is then not the cause.
	if exit, ok := err.(*ExitError); ok && exit.HostsFailed() {
		return cmp.Or(eventsErr, err)
	}
	return cmp.Or(err, eventsErr)
}

func (p Programs) writePython() {
	// The files are embedded, so the walk cannot fail.
	_ = fs.WalkDir(python.Files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			p.Workspace.Render(path.Join(pluginsDir, name), func() ([]byte, error) {
				return python.Files.ReadFile(name)
			})
		}
		return nil
	})
}

func (p Programs) installPlugins(manifest Manifest, borrowed job.Env) error {
	p.writePython()

	manifest.CacheDir = p.CacheDir
	_ = os.MkdirAll(p.CacheDir, 0o700) // Without it, the run is only slower.
	manifest.CutMark = job.CutMark
	manifest.MaxOutputBytes = job.MaxOutputBytes
	manifest.NewTemplatingVersion = NewTemplatingVersion
	manifest.NewestVersion = NewestVersion
	manifest.RestoreEnv = map[string]*string{}
	for name := range borrowed {
		manifest.RestoreEnv[name] = nil
		if value, isSet := p.Env[name]; isSet {
			manifest.RestoreEnv[name] = &value
		}
	}
	p.Workspace.Render(pluginsDir+"/manifest.json", func() ([]byte, error) { return json.Marshal(manifest) })
	return p.Workspace.Err()
}
