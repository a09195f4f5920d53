// Package tfvalue converts between Terraform's values and plain Go ones, and reads configurations.
// The framework's typed models would need one struct for each kind of type, and are slow with thousands of hosts.
package tfvalue

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Unknown stands for a value that is known only after apply.
type Unknown struct{}

// Decode returns nil, Unknown, a bool, a json.Number, a string, a []any or a map[string]any.
func Decode(value tftypes.Value) any {
	switch {
	case !value.IsKnown():
		return Unknown{}
	case value.IsNull():
		return nil
	}
	switch kind := value.Type().(type) {
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		elements := as[[]tftypes.Value](value)
		items := make([]any, len(elements))
		for i, element := range elements {
			items[i] = Decode(element)
		}
		return items
	case tftypes.Map, tftypes.Object:
		attributes := Attributes(value)
		items := make(map[string]any, len(attributes))
		for name, attribute := range attributes {
			items[name] = Decode(attribute)
		}
		return items
	default:
		if kind.Is(tftypes.String) {
			return as[string](value)
		} else if kind.Is(tftypes.Bool) {
			return as[bool](value)
		}
	}
	number := as[big.Float](value)
	if number.IsInt() {
		return json.Number(number.Text('f', 0))
	}
	return json.Number(number.Text('f', -1))
}

func as[T any](value tftypes.Value) (target T) {
	_ = value.As(&target) // The callers have checked the type.
	return target
}

// Attributes returns an object's attributes. The map is the object's own, and must not be changed.
func Attributes(object tftypes.Value) map[string]tftypes.Value {
	return as[map[string]tftypes.Value](object)
}

// With returns a copy of an object of a schema's type, with some attributes replaced. The object may be null.
// A replacement is a tftypes.Value or anything that Encode takes.
func With(schema tftypes.Type, object tftypes.Value, replacements map[string]any) tftypes.Value {
	attributes := map[string]tftypes.Value{}
	if !object.IsNull() {
		maps.Copy(attributes, Attributes(object))
	}
	for name, kind := range schema.(tftypes.Object).AttributeTypes {
		if replacement, replace := replacements[name]; replace || object.IsNull() {
			attributes[name] = Encode(kind, replacement)
		}
	}
	return tftypes.NewValue(schema, attributes)
}

// Encode converts what Decode returns, and also an int and any slice or map, to a value of a type.
func Encode(kind tftypes.Type, value any) tftypes.Value {
	switch value := value.(type) {
	case tftypes.Value:
		return value
	case nil:
		return tftypes.NewValue(kind, nil)
	case Unknown:
		return tftypes.NewValue(kind, tftypes.UnknownValue)
	case json.Number:
		number, _, _ := big.ParseFloat(value.String(), 10, 512, big.ToNearestEven) // As Terraform does.
		return tftypes.NewValue(tftypes.Number, number)
	case int:
		return tftypes.NewValue(tftypes.Number, value)
	case string:
		return tftypes.NewValue(tftypes.String, value)
	case bool:
		return tftypes.NewValue(tftypes.Bool, value)
	}
	if collection := reflect.ValueOf(value); collection.Kind() == reflect.Slice {
		return encodeSlice(kind, collection)
	}
	return encodeMap(kind, reflect.ValueOf(value))
}

func encodeSlice(kind tftypes.Type, slice reflect.Value) tftypes.Value {
	list, typed := kind.(tftypes.List)
	elements := make([]tftypes.Value, slice.Len())
	types := make([]tftypes.Type, slice.Len())
	for i := range elements {
		elements[i] = encodeElement(list.ElementType, slice.Index(i).Interface())
		types[i] = elements[i].Type()
	}
	if !typed {
		kind = tftypes.Tuple{ElementTypes: types}
	}
	return tftypes.NewValue(kind, elements)
}

func encodeMap(kind tftypes.Type, entries reflect.Value) tftypes.Value {
	asMap, isMap := kind.(tftypes.Map)
	object, isObject := kind.(tftypes.Object)
	elements, types := map[string]tftypes.Value{}, map[string]tftypes.Type{}
	for key, entry := range entries.Seq2() {
		elementType := asMap.ElementType
		if isObject {
			elementType = object.AttributeTypes[key.String()]
		}
		element := encodeElement(elementType, entry.Interface())
		elements[key.String()], types[key.String()] = element, element.Type()
	}
	if !isMap && !isObject {
		kind = tftypes.Object{AttributeTypes: types}
	}
	return tftypes.NewValue(kind, elements)
}

// encodeElement infers a type that is nil. Inside a dynamic value even a null needs one, and a string's converts to
// most.
func encodeElement(kind tftypes.Type, value any) tftypes.Value {
	if kind == nil {
		kind = tftypes.String
	}
	return Encode(kind, value)
}

// Known tells whether a decoded value has nothing unknown in it.
func Known(value any) bool {
	switch value := value.(type) {
	case Unknown:
		return false
	case []any:
		for _, item := range value {
			if !Known(item) {
				return false
			}
		}
	case map[string]any:
		for _, item := range value {
			if !Known(item) {
				return false
			}
		}
	}
	return true
}

// Elements returns the elements of a list, a set or a tuple.
func Elements(collection tftypes.Value) []tftypes.Value { return as[[]tftypes.Value](collection) }
