// Package event holds what a controller tells the provider during an attempt. Each kind of event is a type, and the
// Python sends one under the same name. Its texts are not masked until package report has cleaned it.
package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

// Event is a value of one of the types in Kinds.
type Event interface{ isEvent() }

// Kinds has a zero value of each type of event.
var Kinds = []Event{
	// playbook.go
	Started{}, PlaybookStarted{}, PlayStarted{}, Unmatched{}, Output{}, Recap{}, Aborted{},
	// tasks.go
	TaskQueued{}, TaskStarted{}, TaskNote{}, TaskDiff{}, TaskEnded{},
	MayNotify{}, Notified{}, Handled{}, HandlersDropped{}, HandlersLeftOut{},
	// ssh.go
	Waiting{}, LoggedIn{}, LoginRejected{}, KeyRefused{}, KeyChanged{}, Gone{}, NotGone{},
	// secrets.go
	Secret{}, Decrypted{}, Registered{}, OutputFile{}, Plaintext{},
	// slices.go
	ListedPlay{}, ListedHosts{}, PlayReached{},
	// controller.go
	Progress{}, LogLine{}, Warning{}, FilesUsed{}, TiesFound{}, End{},
}

// Envelope is an event as it is sent.
type Envelope struct {
	// Number counts the events of one sender from 1, so that a lost one shows. It is 0 if they are not counted.
	Number int             `json:"number"`
	Kind   string          `json:"kind"`
	Fields json.RawMessage `json:"fields"`
}

var typesByName = func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, kind := range Kinds {
		types[reflect.TypeOf(kind).Name()] = reflect.TypeOf(kind)
	}
	return types
}()

// Wrap puts an event in an envelope.
func Wrap(number int, e Event) (Envelope, error) {
	fields, err := json.Marshal(e)
	return Envelope{number, reflect.TypeOf(e).Name(), fields}, err
}

// Open returns the event, unless it is damaged or has another number than the expected one.
func (v Envelope) Open(number int) (Event, error) {
	if v.Number != number {
		return nil, fmt.Errorf("an event was lost: number %d came in place of number %d", v.Number, number)
	}
	kind, isKnown := typesByName[v.Kind]
	if !isKnown {
		return nil, fmt.Errorf("cannot read an event of the kind %q", v.Kind)
	}
	e, decoder := reflect.New(kind), json.NewDecoder(bytes.NewReader(v.Fields))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(e.Interface()); err != nil {
		return nil, fmt.Errorf("cannot read an event of the kind %s: %w", v.Kind, err)
	}
	return e.Elem().Interface().(Event), nil
}
