// Package ties finds, in the text of a playbook's files, what makes one host's result depend on other hosts.
// It errs on the side of finding a tie, which costs a run on more hosts.
package ties

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Found is a tie whose hosts are still to be worked out, from the users of its file.
type Found struct {
	job.Tie
	// BindsAll says that it reaches every host, whichever use the file.
	BindsAll bool
	// Delegate is the host that delegate_to names, which is bound too.
	Delegate string
	// PicksAHost says that an expression takes one host out of those of the play.
	PicksAHost bool
}

// GroupBy is the Name of a tie that matters only if some host reads the groups.
const GroupBy = "group_by"

// maxBytes is the size past which a file is taken for data, and not for a template.
const maxBytes = 4 << 20

var (
	expression = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	variable   = regexp.MustCompile(`(?:^|[^\w.])(hostvars|groups|inventory_hostnames|ansible_play_hosts_all|` +
		`ansible_play_hosts|ansible_play_batch|play_hosts)\b`)
	pythonString = regexp.MustCompile(`["']\w+["']`)
	ownEntry     = regexp.MustCompile(`^\s*\[\s*inventory_hostname\s*\]`)
	// onePicked matches what follows a list, if that takes one item or one item's place, perhaps after other filters.
	onePicked = regexp.MustCompile(`^(\s*\|\s*\w+(\([^()]*\))?|\s*\))*?\s*` +
		`(\[|\.\d|\.index\(|\|\s*(ansible\.builtin\.)?(first|last|random|min|max)\b)`)
	subscript = regexp.MustCompile(`\[-?\d*:?-?\d*\]`)
	ownName   = regexp.MustCompile(`^\{\{\s*inventory_hostname\s*\}\}$`)
	// anyWord spares the parsing of most files.
	anyWord = regexp.MustCompile(`hostvars|groups|inventory_hostnames|play_hosts|play_batch|run_once|delegate_to|` +
		`add_host|group_by|hosts:`)
)

// conditions are the keys whose values are expressions without braces.
var conditions = []string{"when", "changed_when", "failed_when", "until", "break_when", "that", "var"}

// InFile returns the ties in a file. One that cannot be read has none, since Ansible could not read it either.
func InFile(path string) []Found {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	content, _ := os.ReadFile(path)
	return In(path, content)
}

// In returns the ties in a file's content, in the order in which they stand.
func In(file string, content []byte) []Found {
	if bytes.IndexByte(content, 0) >= 0 || !anyWord.Match(content) {
		return nil
	}
	s := &search{file: file}
	switch extension := strings.ToLower(filepath.Ext(file)); {
	case extension == ".py":
		s.inExpressions(pythonString, string(content), 1)
	case extension == ".j2" || !s.inYAML(content):
		s.inExpressions(expression, string(content), 1)
	case strings.Contains(file, "/templates/"): // YAML has no place for a template's own lines, and may drop them.
		s.inExpressions(expression, string(content), 1)
	}
	return s.found
}

// InVariables returns the ties in the expressions of a text that holds no tasks.
func InVariables(name, text string) []Found {
	s := &search{file: name}
	s.inExpressions(expression, text, 1)
	return s.found
}

// Merged returns one tie for each name in each file, which binds all the hosts that any of them does.
func Merged(all []job.Tie) []job.Tie {
	var merged []job.Tie
	for _, tie := range all {
		switch i := slices.IndexFunc(merged, tie.IsSame); {
		case i < 0:
			merged = append(merged, tie)
		case tie.Hosts == nil || merged[i].Hosts == nil:
			merged[i].Hosts = nil
		default:
			merged[i].Hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged[i].Hosts, tie.Hosts))))
		}
	}
	return merged
}

type search struct {
	file  string
	found []Found
}

func (s *search) add(name string, line int, reach job.Reach) *Found {
	s.found = append(s.found, Found{Tie: job.Tie{Name: name, File: s.file, Line: line, Reach: reach}})
	return &s.found[len(s.found)-1]
}

// inYAML returns false if the content is not YAML.
func (s *search) inYAML(content []byte) bool {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		// A template that starts a value with braces reads as a mapping whose key is a mapping.
		if !s.inNode(&document, false) {
			return false
		}
	}
}

func (s *search) inNode(node *yaml.Node, isCondition bool) (isYAML bool) {
	switch node.Kind {
	case yaml.ScalarNode:
		if isCondition {
			s.inExpression(node.Value, node.Line)
		} else {
			s.inExpressions(expression, node.Value, node.Line)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], pair[1]
			if key.Kind != yaml.ScalarNode {
				return false
			}
			s.inKeyword(key, value)
			if !s.inNode(key, false) || !s.inNode(value, slices.Contains(conditions, key.Value)) {
				return false
			}
		}
	default:
		return !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return !s.inNode(item, isCondition) })
	}
	return true
}

func (s *search) inKeyword(key, value *yaml.Node) {
	name := key.Value[strings.LastIndex(key.Value, ".")+1:]
	switch name {
	case "run_once":
		if !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value.Value)) {
			s.add(name, key.Line, job.Together)
		}
	case "add_host", GroupBy:
		s.add(name, key.Line, job.Together).BindsAll = true
	case "with_inventory_hostnames":
		s.add(name, key.Line, job.OnInventoryChange)
	case "hosts":
		if subscript.MatchString(value.Value) {
			s.add("a host's place in its group", key.Line, job.OnInventoryChange)
		}
	case "delegate_to":
		if value.Value != "" && !job.IsLocalhost(value.Value) && !ownName.MatchString(value.Value) {
			tie := s.add(name, key.Line, job.Together)
			tie.Delegate, tie.BindsAll = value.Value, strings.Contains(value.Value, "{")
		}
	}
}

// inExpressions searches each part of a text that a pattern matches. The text starts on a line of the file.
func (s *search) inExpressions(pattern *regexp.Regexp, text string, line int) {
	counted := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		line += strings.Count(text[counted:at[0]], "\n")
		counted = at[0]
		s.inExpression(text[at[0]:at[1]], line)
	}
}

func (s *search) inExpression(text string, line int) {
	for _, at := range variable.FindAllStringSubmatchIndex(text, -1) {
		switch name, rest := text[at[2]:at[3]], text[at[3]:]; name {
		case "groups", "inventory_hostnames":
			s.add(name, line, job.OnInventoryChange)
		case "hostvars":
			// Another host's facts and registered results exist only if that host is in the run.
			if !ownEntry.MatchString(rest) {
				s.add(name, line, job.Together).BindsAll = true
			}
		default:
			s.add(name, line, job.Together).PicksAHost = onePicked.MatchString(rest)
		}
	}
}
