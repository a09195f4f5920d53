package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
)

func TestDecoder_rejectsWhatTheBrokerCannotActOn(t *testing.T) {
	for name, line := range map[string]string{
		"not JSON":             "borrow",
		"unknown operation":    `{"op":"run"}`,
		"open with no command": `{"op":"open","timeout":1}`,
		"open with no timeout": `{"op":"open","argv":["c3No"]}`,
		"too long":             `{"op":"peek","key":"` + strings.Repeat("k", maxRequest) + `"}`,
	} {
		if r, err := newDecoder(strings.NewReader(line + "\n")).next(); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("%s: got operation %q, %v; want an error", name, r.Op, err)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add([]byte(`{"op":"open","key":"k","host":"h","argv":["c3No","/w=="],"env":["QT1i"],"dir":"Lw==","timeout":12}` +
		"\n"))
	f.Add([]byte(`{"op":"borrow","key":"k"}` + "\n" + `{"op":"return","notes":{"payloads":["a"]},"module":true}` +
		"\n"))
	f.Add([]byte(`{"op":"open","argv":[],"timeout":-1}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		for requests := newDecoder(bytes.NewReader(input)); ; {
			r, err := requests.next()
			if err != nil {
				return
			}
			if r.Op == opOpen && (len(r.Argv) == 0 || r.Timeout <= 0) {
				t.Fatalf("accepted an open that cannot start: %+v", r)
			}
			// The notes go back to the plugin, which reads a reply up to its first newline.
			line, err := json.Marshal(reply{Notes: r.Notes})
			if err != nil || bytes.ContainsRune(line, '\n') {
				t.Fatalf("notes %q do not fit in a reply: %v", r.Notes, err)
			}
			r.Notes = json.RawMessage("null")
			if line, err = json.Marshal(r); err != nil {
				t.Fatal(err)
			}
			if again, err := newDecoder(bytes.NewReader(line)).next(); err != nil || !reflect.DeepEqual(again, r) {
				t.Fatalf("%+v came back as %+v, %v", r, again, err)
			}
		}
	})
}
