package ansible

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"path"
)

//go:embed python/*_plugins/*.py python/terraform_ansible/*.py python/terraform_ansible/internals/*.py
var python embed.FS

const (
	pluginsDir = "plugins"
	readsFile  = "reads"
	// MaxOutputBytes is the most that a run's outputs may hold, as JSON.
	MaxOutputBytes = 4 << 20
)

// Manifest tells the Python plugins about a run.
type Manifest struct {
	// Inventory is the file of declared hosts, which must be the command's first inventory.
	Inventory     string `json:"inventory"`
	InventoryText bool   `json:"inventory_text"`
	// InlinePlaybook is a temporary file that is to behave as one in PlaybookDirs[0].
	InlinePlaybook  string   `json:"inline_playbook"`
	PlaybookDirs    []string `json:"playbook_dirs"`
	RequirementsDir string   `json:"requirements_dir"`
	// SkipHosts are left out of every play. With OnlyHosts, all others are. The implicit localhost never is.
	SkipHosts    []string `json:"skip_hosts"`
	OnlyHosts    []string `json:"only_hosts"`
	DefaultForks int      `json:"default_forks"`
	// Lenient lets the playbook go on when all hosts of a play are unreachable.
	Lenient bool `json:"lenient"`
	// NativeOutput keeps the user's stdout callback.
	NativeOutput bool `json:"native_output"`
	// Survey guesses the files that tasks would read.
	Survey bool `json:"survey"`
	// StopFile, once it exists, ends the run before its next task.
	StopFile       string `json:"stop_file"`
	AccessSocket   string `json:"access_socket"`
	SSHShimDir     string `json:"ssh_shim_dir"`
	SSHShimHostEnv string `json:"ssh_shim_host_env"`
	// BrokerSocket turns the fast transport on, whose modules are in TransportModules.
	BrokerSocket     string `json:"broker_socket"`
	TransportModules fs.FS  `json:"-"`
}

// Playbook runs ansible-playbook with our plugins. Events and lines of text arrive from several goroutines.
func (s Session) Playbook(ctx context.Context, command Command, manifest Manifest, take func(Event)) error {
	// The inventory plugin starts the others, and gives these variables back: see startup.py.
	borrowed := Env{
		"ANSIBLE_INVENTORY_PLUGINS": s.Workspace.Path(pluginsDir + "/inventory_plugins"),
		"ANSIBLE_INVENTORY_ENABLED": "terraform_inventory",
		"LC_ALL":                    utf8Locale,
	}
	if err := s.installPlugins(manifest, borrowed); err != nil {
		return err
	}
	var eventsErr error
	text := func(stream string) func(string) {
		return func(line string) { take(Event{Kind: Text, Name: stream, Message: line}) }
	}
	err := s.run(ctx, "ansible-playbook", command.Args(), command.Env().With(borrowed), streams{
		stdout: lines(text("stdout")),
		stderr: text("stderr"),
		events: func(r io.Reader) { eventsErr = ReadEvents(r, take) },
	})
	return cmp.Or(err, eventsErr)
}

func (s Session) installPlugins(manifest Manifest, borrowed Env) error {
	w := s.Workspace
	install := func(source fs.FS, pattern string, place func(name string) string) {
		names, _ := fs.Glob(source, pattern) // The pattern is sound.
		for _, name := range names {
			w.Render(path.Join(pluginsDir, place(name)), func() ([]byte, error) { return fs.ReadFile(source, name) })
		}
	}
	for _, pattern := range []string{"python/*/*.py", "python/*/*/*.py"} {
		install(python, pattern, func(name string) string { return name[len("python/"):] })
	}
	if manifest.BrokerSocket != "" {
		install(manifest.TransportModules, "*.py", func(name string) string { return "terraform_ansible/" + name })
	}

	restore := map[string]*string{}
	for name := range borrowed {
		restore[name] = nil
		if value, isSet := s.Env[name]; isSet {
			restore[name] = &value
		}
	}
	w.Render(pluginsDir+"/manifest.json", func() ([]byte, error) {
		return json.Marshal(struct {
			Manifest
			RunDir         string             `json:"run_dir"`
			ReadsFile      string             `json:"reads_file"`
			RestoreEnv     map[string]*string `json:"restore_env"`
			CutMark        string             `json:"cut_mark"`
			MaxOutputBytes int                `json:"max_output_bytes"`
		}{manifest, w.Dir, w.Path(readsFile), restore, CutMark, MaxOutputBytes})
	})
	return w.Err()
}
