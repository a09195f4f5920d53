package replay

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

// Script is the name of the file that starts a replay.
const Script = "run.sh"

// listFile names the files of a replay, so that the next one removes those and nothing that a person has put beside
// them.
const listFile = ".replay-files"

//go:embed scripts
var scripts embed.FS

var scriptTemplates = map[string]string{
	Script: "run.sh.tmpl", "ssh/ssh": "ssh.tmpl", "ssh/scp": "copy.tmpl", "ssh/sftp": "copy.tmpl",
	"env.sh": "env.sh.tmpl", "settings.sh": "settings.sh.tmpl",
	"bin/ansible": "program.tmpl", "bin/ansible-playbook": "program.tmpl", "bin/ansible-inventory": "program.tmpl",
}

func (r *replay) path(name string) string { return filepath.Join(r.dir, name) }

// save renders the scripts, and replaces the directory's earlier replay.
func (r *replay) save() error {
	templates, err := template.New("").Funcs(template.FuncMap{"quote": shellQuote, "path": r.path}).ParseFS(scripts,
		"scripts/*")
	if err != nil {
		return err
	}
	for name, source := range scriptTemplates {
		var script bytes.Buffer
		if err := templates.ExecuteTemplate(&script, source, r); err != nil {
			return err
		}
		r.files[name] = script.Bytes()
	}
	r.add(".gitignore", "*\n")

	if err := r.removeEarlier(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(r.path("ssh"), 0o700), os.MkdirAll(r.path("bin"), 0o700)); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(r.files))
	err = os.WriteFile(r.path(listFile), []byte(strings.Join(names, "\n")), 0o600)
	for _, name := range names {
		mode := fs.FileMode(0o600)
		if scriptTemplates[name] != "" {
			mode = 0o700
		}
		err = errors.Join(err, os.WriteFile(r.path(name), r.files[name], mode))
	}
	return err
}

func (r *replay) removeEarlier() error {
	list, err := os.ReadFile(r.path(listFile))
	if err != nil {
		if entries, _ := os.ReadDir(r.dir); len(entries) > 0 { // Creating it reports any other fault.
			return fmt.Errorf("%s holds files that are not a replay's", r.dir)
		}
		return nil
	}
	// The script installs the requirements into galaxy.
	for _, name := range append(strings.Fields(string(list)), "galaxy") {
		if filepath.IsLocal(name) {
			err = errors.Join(err, os.RemoveAll(r.path(name)))
		}
	}
	return err
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// CommandLine returns a command as a person would type it.
func CommandLine(command []string) string {
	var words []string
	for _, word := range command {
		words = append(words, shellQuote(word))
	}
	return strings.Join(words, " ")
}

func indented(encoded []byte) string {
	var text bytes.Buffer
	_ = json.Indent(&text, encoded, "", "  ") // We have just encoded it.
	return text.String() + "\n"
}
