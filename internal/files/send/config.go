package send

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bigkevmcd/go-configparser"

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
	// homeConfig is file, if that is the user's ~/.ansible.cfg.
	homeConfig string
	parsed     *configparser.ConfigParser
	env        job.Env
}

func readConfiguration(j job.Job, home string) configuration {
	c := configuration{workingDir: j.WorkingDir, home: home, env: j.Env}
	if named := cmp.Or(j.Env["ANSIBLE_CONFIG"], j.DefaultConfig); named != "" {
		c.file = paths.Abs(j.WorkingDir, named)
	} else if own := filepath.Join(home, ".ansible.cfg"); home != "" && paths.Exists(own) {
		c.file, c.homeConfig = own, own
	}
	if inside := filepath.Join(c.file, "ansible.cfg"); c.file != "" && paths.Exists(inside) {
		c.file = inside
	}
	content, _ := os.ReadFile(c.file) // Ansible reports what is wrong with the file.
	c.parsed = parseConfig(string(content))
	return c
}

// parseConfig sets the parser up as Ansible sets up Python's. There, a line goes on with the value before it only
// if it is indented more than that value's key.
func parseConfig(text string) *configparser.ConfigParser {
	indent := keyIndent(text)
	parser := configparser.NewWithOptions(
		configparser.InlineCommentPrefixes(configparser.Prefixes{" ;", "\t;"}),
		configparser.MultilinePrefixes(configparser.Prefixes{indent + " ", indent + "\t"}),
		configparser.AllowEmptyLines,
	)
	_ = parser.ParseReader(strings.NewReader(text))
	return parser
}

// keyIndent returns what stands before the first key of [defaults].
func keyIndent(text string) string {
	isInDefaults := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if isInDefaults && trimmed != "" && !strings.ContainsAny(trimmed[:1], "#;") {
			return line[:strings.Index(line, trimmed)]
		}
		isInDefaults = isInDefaults || strings.HasPrefix(trimmed, "[defaults]")
	}
	return ""
}

// value returns a setting, and the directory at which its relative paths start.
func (c configuration) value(key, variable string) (value, dir string) {
	if value := c.env[variable]; value != "" {
		return value, c.workingDir
	}
	value, _ = c.parsed.Get("defaults", key) // It may not be set.
	return strings.TrimSpace(value), filepath.Dir(c.file)
}

// expand returns the path that Ansible makes of a setting's text. A variable of Terraform's that the text names is
// passed on to the container, which has none of them otherwise.
func (c configuration) expand(dir, text string) string {
	text = os.Expand(strings.ReplaceAll(text, "{{CWD}}", c.workingDir), func(name string) string {
		if own := map[string]string{"HOME": c.home, "PWD": c.workingDir}[name]; own != "" {
			return own
		}
		if value, isSet := os.LookupEnv(name); isSet && c.env[name] == "" {
			c.env[name] = value
		}
		return cmp.Or(c.env[name], "$"+name)
	})
	return paths.Abs(dir, text)
}

// path returns a setting that is one path, or "".
func (c configuration) path(key, variable string) string {
	value, dir := c.value(key, variable)
	return c.expand(dir, value)
}

// paths returns what a setting of pathSettings names on this machine. If a search path leads into ~/.ansible, it also
// sets the setting's variable, so that the image's own content is searched as well.
func (c configuration) paths(key string) (found []string) {
	variable, separator := "ANSIBLE_"+strings.ToUpper(key), pathSettings[key]
	value, dir := c.value(key, variable)
	entries := []string{value}
	if separator != "" {
		entries = strings.Split(value, separator)
	}
	var images []string
	for _, entry := range entries {
		if separator == "," {
			entry = strings.TrimSpace(entry)
		}
		if key == "vault_identity_list" {
			entry, dir = strings.Trim(entry, `"'`), c.workingDir
			entry = entry[strings.Index(entry, "@")+1:]
		}
		if entry == "" {
			continue
		}
		path := c.expand(dir, entry)
		found = append(found, path)
		if inside, isAnsibles := strings.CutPrefix(path, c.home+"/.ansible/"); isAnsibles && separator == ":" {
			images = append(images, "$ANSIBLE_HOME/"+inside)
		}
	}
	if images != nil {
		c.env[variable] = strings.Join(slices.Concat(found, images), separator)
	}
	return found
}
