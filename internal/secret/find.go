package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
	"gopkg.in/yaml.v3"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
)

var (
	privateKey  = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(-----END [A-Z ]*-----|$)`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`)
)

// InVariables finds the secrets that nobody declared, at any depth: the strings whose names mark them, private keys,
// and the passwords of URLs.
func InVariables(vars map[string]any) []Value {
	var values []Value
	eachString("", vars, false, func(name, text string, underSecretName bool) {
		values = append(values, InVariable(name, text)...)
		if underSecretName && !isOrdinary(text) {
			values = append(values, Value{Text: text, FoundIn: name})
		}
	})
	return values
}

// InVariable is InVariables for one string.
func InVariable(name, text string) []Value {
	if inventory.IsCredential(name) {
		return Declared(text)
	}
	var values []Value
	if IsName(name) && !isSetting(strings.TrimSpace(text)) {
		values = append(values, Value{Text: text, FoundIn: name})
	}
	for _, key := range privateKey.FindAllString(text, -1) {
		values = append(values, Value{Text: key, FoundIn: name})
	}
	for _, match := range urlPassword.FindAllStringSubmatch(text, -1) {
		decoded, _ := url.PathUnescape(match[1]) // If it is not encoded, it is the password itself.
		if !isSetting(match[1]) && !strings.Contains(match[1], "{{") {
			values = append(values, Value{Text: match[1], FoundIn: name}, Value{Text: decoded, FoundIn: name})
		}
	}
	return values
}

// eachString visits the literal strings in a value, each with the nearest name above it.
func eachString(name string, value any, underSecretName bool, visit func(name, text string, underSecretName bool)) {
	switch value := value.(type) {
	case string:
		visit(name, value, underSecretName)
	case json.Number:
		if inventory.IsCredential(name) {
			visit(name, value.String(), underSecretName)
		}
	case []any:
		for _, item := range value {
			eachString(name, item, underSecretName, visit)
		}
	case map[string]any:
		for key, item := range value {
			switch key {
			case inventory.VaultKey:
			case inventory.JinjaKey:
				if text, _ := item.(string); !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
					visit(name, text, underSecretName)
				}
			case inventory.UnsafeKey:
				eachString(name, item, underSecretName, visit)
			default:
				eachString(key, item, underSecretName || IsName(name), visit)
			}
		}
	}
}

// InInventoryText is InVariables for an inventory in YAML, JSON or INI. Its strings may be templates.
func InInventoryText(text string) []Value {
	var values []Value
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil {
		values = inYAML("", &document)
	}
	for line := range strings.Lines(text) {
		// A line of a [group:vars] section is one assignment, and a host's line holds several.
		words, _ := shellwords.Parse(line)
		for _, assignment := range append(words, line) {
			if name, value, isAssignment := strings.Cut(assignment, "="); isAssignment &&
				len(strings.Fields(name)) == 1 {
				values = append(values, InVariable(strings.TrimSpace(name),
					strings.Trim(strings.TrimSpace(value), `"'`))...)
			}
		}
	}
	return slices.DeleteFunc(values, func(value Value) bool { return strings.Contains(value.Text, "{{") })
}

func inYAML(name string, node *yaml.Node) []Value {
	if node.Kind == yaml.ScalarNode && node.Tag != "!vault" && node.Tag != "!!null" {
		return InVariable(name, node.Value)
	}
	var values []Value
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			values = append(values, inYAML(name, child)...)
		case i%2 == 1 && node.Content[i-1].Value == inventory.UnsafeKey:
			values = append(values, inYAML(name, child)...)
		case i%2 == 1:
			values = append(values, inYAML(node.Content[i-1].Value, child)...)
		}
	}
	return values
}

// InVault returns a decrypted value, unless it is ordinary. Without a name, it was encrypted by itself.
func InVault(name, text string) []Value {
	values, trimmed := InVariable(name, text), strings.TrimSpace(text)
	isMarked := name == "" || hintsAtSecret.MatchString(name)
	if !isOrdinary(trimmed) || isMarked && plainWord.MatchString(trimmed) && !isSetting(trimmed) {
		values = append(values, Value{Text: text, FoundIn: cmp.Or(name, "a vault")})
	}
	return values
}

// InOutput returns the strings of a sensitive output, but for the ordinary ones.
func InOutput(name string, output any) []Value {
	var values []Value
	eachString(name, output, false, func(name, text string, _ bool) {
		for _, value := range InVault(name, text) {
			values = append(values, Value{Text: value.Text, FoundIn: name, IsOutput: true})
		}
	})
	return values
}
