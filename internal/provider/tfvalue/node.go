package tfvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

// The limits on the free-form values of one configuration.
const (
	MaxDepth = 64
	MaxBytes = 32 << 20

	maxErrors = 10
)

// Reader collects what is found while a configuration is read.
type Reader struct {
	Diagnostics diag.Diagnostics
	// Unknown says that a value was unknown, other than under a NoRerun node.
	Unknown bool
	// OnGet, if set, hears of each attribute that is asked for, so that a test can compare them with the schema.
	OnGet func(path.Path)
	bytes int
}

// Node is a value and its place. Reading one that is null, unknown or wrong gives the zero value.
type Node struct {
	Value  any
	reader *Reader
	parent *Node
	// step leads here from the parent: an attribute's name, a key or an index.
	step    any
	noRerun bool
	// dynamic says that the schema ends at this node or above it.
	dynamic bool
}

type key string

// Root starts reading a decoded configuration, plan or state.
func (r *Reader) Root(value any) Node { return Node{Value: value, reader: r} }

// Read is Root for a caller that wants no diagnostics.
func Read(value any) Node { return new(Reader).Root(value) }

// NoRerun says that the node reruns nothing, so that an unknown value at or under it does not count.
func (n Node) NoRerun() Node {
	n.noRerun = true
	return n
}

// Dynamic says that the node is an attribute of any type, so that diagnostics point at it as a whole.
func (n Node) Dynamic() Node {
	n.dynamic = true
	return n
}

func (n Node) child(step, value any) Node {
	return Node{Value: value, reader: n.reader, parent: &n, step: step, noRerun: n.noRerun, dynamic: n.dynamic}
}

// Get returns an attribute. One that the schema lacks is null.
func (n Node) Get(name string) Node {
	if n.IsUnknown() {
		return n.child(name, Unknown{})
	}
	attributes, _ := n.Value.(map[string]any)
	child := n.child(name, attributes[name])
	if n.reader.OnGet != nil {
		n.reader.OnGet(child.Path())
	}
	return child
}

// IsUnknown tells whether the node itself is unknown.
func (n Node) IsUnknown() bool { return n.Value == Unknown{} }

// IsSet tells whether the node is not null. An unknown one may still turn out to be.
func (n Node) IsSet() bool { return n.Value != nil }

// Place spells out where the node is: host_vars["web"].port.
func (n Node) Place() string {
	if n.parent == nil {
		return ""
	}
	switch step := n.step.(type) {
	case int:
		return fmt.Sprintf("%s[%d]", n.parent.Place(), step)
	case key:
		return fmt.Sprintf("%s[%q]", n.parent.Place(), string(step))
	}
	return strings.TrimPrefix(n.parent.Place()+"."+n.step.(string), ".")
}

// Path is the node's place as far as the schema goes.
func (n Node) Path() path.Path {
	if n.parent == nil {
		return path.Empty()
	}
	if n.parent.dynamic {
		return n.parent.Path()
	}
	switch step := n.step.(type) {
	case int:
		return n.parent.Path().AtListIndex(step)
	case key:
		return n.parent.Path().AtMapKey(string(step))
	}
	return n.parent.Path().AtName(n.step.(string))
}

// Fail reports an error, if there is one, on the node.
func (n Node) Fail(summary string, err error) {
	if err == nil || len(n.reader.Diagnostics) >= maxErrors {
		return
	}
	if n.parent == nil {
		n.reader.Diagnostics.AddError(summary, Sentence(err))
		return
	}
	n.reader.Diagnostics.AddAttributeError(n.Path(), summary,
		fmt.Sprintf("%s: %s.", n.Place(), strings.TrimSuffix(err.Error(), ".")))
}

// Sentence makes an error the detail of a diagnostic.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".") + "."
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "_-./[`") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// get returns the node's value if it is a T, and reports any other that is not null or unknown.
func get[T any](n Node, shape string) (T, bool) {
	value, ok := n.Value.(T)
	if n.IsUnknown() {
		n.reader.Unknown = n.reader.Unknown || !n.noRerun
	} else if !ok && n.IsSet() {
		n.WrongShape(shape)
	}
	return value, ok
}

// WrongShape reports that the node is not what it must be.
func (n Node) WrongShape(shape string) {
	found := "null"
	switch n.Value.(type) {
	case string:
		found = "a string"
	case json.Number:
		found = "a number"
	case bool:
		found = "a bool"
	case []any:
		found = "a list"
	case map[string]any:
		found = "an object"
	}
	n.Fail("Wrong shape", fmt.Errorf("this must be %s, and it is %s", shape, found))
}

// String returns a string, which must pass the checks.
func (n Node) String(checks ...func(string) error) string {
	text, ok := get[string](n, "a string")
	for _, check := range checks {
		if err := check(text); ok && err != nil {
			n.Fail("Invalid value", err)
			break
		}
	}
	return text
}

// Bool returns a bool, or nil.
func (n Node) Bool() *bool {
	if value, ok := get[bool](n, "a bool"); ok {
		return &value
	}
	return nil
}

// True tells whether a bool is set and true.
func (n Node) True() bool { return n.Bool() != nil && *n.Bool() }

// Int returns a whole number within bounds.
func (n Node) Int(lowest, highest int) int {
	number, ok := get[json.Number](n, "a number")
	value, err := strconv.Atoi(number.String())
	if ok && (err != nil || value < lowest || value > highest) {
		n.Fail("Invalid value", fmt.Errorf("this must be a whole number from %d to %d", lowest, highest))
	}
	return value
}

// Duration returns a duration, or nil.
func (n Node) Duration() *time.Duration {
	text, ok := get[string](n, "a string")
	duration, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if ok && (err != nil || duration < 0) {
		n.Fail("Invalid value", fmt.Errorf(`%q is not a duration; write one such as "30s", "5m" or "1h30m"`, text))
	}
	if !ok {
		return nil
	}
	return &duration
}

// OneOf returns one of the choices, whatever its letter case, or "".
func (n Node) OneOf(choices ...string) string {
	return strings.ToLower(n.String(func(text string) error {
		if !slices.Contains(choices, strings.ToLower(text)) {
			return fmt.Errorf(`%q is not one of "%s"`, text, strings.Join(choices, `", "`))
		}
		return nil
	}))
}

// Items returns the elements of a list.
func (n Node) Items() []Node {
	values, _ := get[[]any](n, "a list")
	items := make([]Node, len(values))
	for i, value := range values {
		items[i] = n.child(i, value)
	}
	return items
}

// Entries yields the entries of a map or an object, by key.
func (n Node) Entries() iter.Seq2[string, Node] {
	values, _ := get[map[string]any](n, "an object")
	return func(yield func(string, Node) bool) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if !yield(name, n.child(key(name), values[name])) {
				return
			}
		}
	}
}

// Strings returns the known elements of a list of strings.
func (n Node) Strings(checks ...func(string) error) []string {
	var texts []string
	for _, item := range n.Items() {
		if !item.IsSet() {
			item.Fail("Invalid value", errors.New("this is null; remove it, for example with compact()"))
		} else if text := item.String(checks...); !item.IsUnknown() {
			texts = append(texts, text)
		}
	}
	return texts
}

// StringMap returns a map of strings, without its nulls. The checks are for its keys.
func (n Node) StringMap(checks ...func(string) error) map[string]string {
	texts := map[string]string{}
	for name, entry := range n.Entries() {
		for _, check := range checks {
			entry.Fail("Invalid key", check(name))
		}
		if entry.IsSet() {
			texts[name] = entry.String()
		}
	}
	return texts
}

// Any returns a value of any shape that is within the limits.
func (n Node) Any() any {
	if !n.noRerun && !n.reader.Unknown && !Known(n.Value) {
		n.reader.Unknown = true
	}
	before := n.reader.bytes
	n.Fail("Value is over a limit", n.reader.measure(n.Value, 0))
	if before <= MaxBytes && n.reader.bytes > MaxBytes {
		n.Fail("Value is over a limit",
			fmt.Errorf("the variables hold more than %d MB together; put large data in a file", MaxBytes>>20))
	}
	return n.Value
}

func (r *Reader) measure(value any, depth int) (err error) {
	if depth > MaxDepth {
		return fmt.Errorf("this is nested more than %d levels deep; pass it as text, with jsonencode()", MaxDepth)
	}
	switch value := value.(type) {
	case string:
		r.bytes += len(value)
	case json.Number:
		if strings.HasSuffix(value.String(), "Inf") {
			return errors.New("this holds an infinite number, which Ansible cannot be given")
		}
	case []any:
		for _, item := range value {
			if err = r.measure(item, depth+1); err != nil {
				break
			}
		}
	case map[string]any:
		for _, item := range value {
			if err = r.measure(item, depth+1); err != nil {
				break
			}
		}
	}
	return err
}

// UnknownPlaces lists the attributes and blocks under a node that hold something unknown.
// It goes into an object only if that is a block, since the keys of a free-form value may be secret.
func (n Node) UnknownPlaces(blocks ...string) []string {
	var places []string
	attributes, _ := n.Value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		switch child := n.Get(name); {
		case Known(child.Value):
		case slices.Contains(blocks, name) && !child.IsUnknown():
			places = append(places, child.UnknownPlaces(blocks...)...)
		default:
			places = append(places, child.Place())
		}
	}
	return places
}
