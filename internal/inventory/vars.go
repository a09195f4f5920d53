package inventory

import (
	"encoding/json"
	"strings"
	"unicode"
)

// Vars are variables by name. A value is nil, a bool, a json.Number, a string, a []any or a map[string]any.
type Vars map[string]any

const (
	// JinjaKey is the only key of an object that stands for a template.
	JinjaKey = "__ansible_jinja"
	// VaultKey and UnsafeKey are Ansible's own JSON forms of a vaulted string and of literal text.
	VaultKey  = "__ansible_vault"
	UnsafeKey = "__ansible_unsafe"
)

// Jinja marks text as a template.
func Jinja(text string) map[string]any { return map[string]any{JinjaKey: text} }

// Render returns the variables as a file for `ansible-playbook -e @file`.
// JSON, not YAML: Ansible retypes a YAML !unsafe "0755" as a number.
func (v Vars) Render() ([]byte, error) { return json.Marshal(v.encode(needsMark)) }

// needsMark tells whether text must be marked as literal. A mark is not free: up to ansible-core 2.18, it fails a
// condition such as when: "'{{ stage }}' == 'prod'". So text goes without one if it cannot be code, even when joined
// with other such text, and keeps its type.
func needsMark(text string) bool {
	isPlain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ._-/:@", r)
	}
	return strings.TrimFunc(text, isPlain) != "" || text == "True" || text == "False"
}

func looksLikeJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#") ||
		strings.HasPrefix(text, "#jinja2:")
}

// encode returns the variables in Ansible's JSON form, with the chosen strings marked as literal text.
func (v Vars) encode(mark func(string) bool) map[string]any {
	encoded := make(map[string]any, len(v))
	for name, value := range v {
		encoded[name] = encode(value, mark)
	}
	return encoded
}

func encode(value any, mark func(string) bool) any {
	switch value := value.(type) {
	case string:
		if mark(value) {
			return map[string]any{UnsafeKey: value}
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = encode(item, mark)
		}
		return items
	case map[string]any:
		if template, ok := value[JinjaKey].(string); ok && len(value) == 1 {
			return template
		}
		for _, key := range []string{VaultKey, UnsafeKey} {
			if _, ok := value[key].(string); ok && len(value) == 1 {
				return value
			}
		}
		return Vars(value).encode(mark)
	}
	return value
}

// Texts lists every string and number in a value, at any depth.
func Texts(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case json.Number:
		return []string{value.String()}
	case []any:
		for _, item := range value {
			texts = append(texts, Texts(item)...)
		}
	case Vars:
		return Texts(map[string]any(value))
	case map[string]any:
		for _, item := range value {
			texts = append(texts, Texts(item)...)
		}
	}
	return texts
}
