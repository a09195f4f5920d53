package send

import (
	"cmp"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// pathSettings are the settings of Ansible that name files which a run needs, each with the separator of its list.
var pathSettings = func() map[string]string {
	settings := map[string]string{
		"roles_path": ":", "collections_path": ":", "collections_paths": ":", "library": ":", "module_utils": ":",
		"inventory": ",", "vault_identity_list": ",",
		"vault_password_file": "", "become_password_file": "", "connection_password_file": "",
	}
	for kind := range strings.FieldsSeq("action become cache callback cliconf connection doc_fragment filter httpapi " +
		"inventory lookup netconf strategy terminal test vars") {
		settings[kind+"_plugins"] = ":"
	}
	return settings
}()

// configuration is a job's ansible.cfg and environment. It is read here because this machine may have no Ansible.
type configuration struct {
	file, workingDir, home string
	defaults               *ini.Section
	env                    job.Env
}

func readConfiguration(j job.Job, home string) configuration {
	c := configuration{
		file: cmp.Or(j.Env["ANSIBLE_CONFIG"], j.DefaultConfig), workingDir: j.WorkingDir, home: home, env: j.Env,
	}
	if inside := filepath.Join(c.file, "ansible.cfg"); c.file != "" && paths.Exists(inside) {
		c.file = inside
	}
	parsed, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, SpaceBeforeInlineComment: true, AllowPythonMultilineValues: true, IgnoreContinuation: true,
	}, c.file)
	if err != nil {
		parsed = ini.Empty() // Ansible reports what is wrong with the file.
	}
	c.defaults = parsed.Section("defaults")
	return c
}

// value returns a setting, and the directory at which its relative paths start.
func (c configuration) value(key, variable string) (value, dir string) {
	if value := c.env[variable]; value != "" {
		return value, c.workingDir
	}
	return c.defaults.Key(key).String(), filepath.Dir(c.file)
}

// path returns a setting that is one path, or "".
func (c configuration) path(key, variable string) string {
	value, dir := c.value(key, variable)
	if value == "" || strings.HasPrefix(value, "~") {
		return ""
	}
	return paths.From(dir, value)
}

// paths returns what a setting of pathSettings names on this machine. "~" is another directory in a container, so
// if the setting uses it, paths also sets the setting's variable to a value that spells it out.
func (c configuration) paths(key string) (found []string) {
	variable, separator := "ANSIBLE_"+strings.ToUpper(key), pathSettings[key]
	value, dir := c.value(key, variable)
	entries := []string{value}
	if separator != "" {
		entries = strings.Split(value, separator)
	}
	var spelt []string
	usesHome := false
	for _, entry := range entries {
		label, path := "", strings.TrimSpace(entry)
		if key == "vault_identity_list" {
			at := strings.Index(path, "@") + 1
			label, path, dir = path[:at], path[at:], c.workingDir
		}
		path = strings.Replace(path, "$HOME/", "~/", 1)
		switch inHome := filepath.Join(c.home, strings.TrimPrefix(path, "~/")); {
		case path == "":
		case !strings.HasPrefix(path, "~/"):
			found, spelt = append(found, paths.From(dir, path)), append(spelt, label+paths.From(dir, path))
		case !paths.Exists(inHome):
			spelt = append(spelt, label+path)
		default:
			found, spelt, usesHome = append(found, inHome), append(spelt, label+inHome), true
			if separator == ":" { // The image's own are still searched.
				spelt = append(spelt, path)
			}
		}
	}
	if usesHome {
		c.env[variable] = strings.Join(spelt, separator)
	}
	return found
}
