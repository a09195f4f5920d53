package acceptance

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
	"testing"
)

// packedValue matches a JSON string that holds gzip's output in Base64.
var packedValue = regexp.MustCompile(`"H4sI[^"]*"`)

// privateStates returns each value in the private state of each resource, with what is packed in it unpacked.
func privateStates(t testing.TB, stateJSON string) []string {
	var state struct {
		Resources []struct{ Instances []struct{ Private []byte } }
	}
	must(t, json.Unmarshal([]byte(stateJSON), &state))
	unpack := func(quoted []byte) []byte {
		packed := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.Trim(quoted, `"`)))
		reader, err := gzip.NewReader(packed)
		must(t, err)
		plain, err := io.ReadAll(reader)
		must(t, err)
		return plain
	}
	var values []string
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			var private map[string][]byte
			_ = json.Unmarshal(instance.Private, &private) // Other providers keep other things there, or nothing.
			for _, key := range sortedNames(private) {
				values = append(values, string(packedValue.ReplaceAllFunc(private[key], unpack)))
			}
		}
	}
	return values
}

// memory returns the private state of the only resource, as an apply left it.
func (p *project) memory() string { return privateStates(p.t, p.read("terraform.tfstate"))[0] }
