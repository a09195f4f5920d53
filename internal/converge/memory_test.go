package converge

import (
	"reflect"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestDecodeMemory_refusesALaterFormat(t *testing.T) {
	for _, stored := range []string{`{"version": 4}`, `{"version": 4, "hosts": "another shape"}`} {
		if _, err := DecodeMemory([]byte(stored)); err == nil ||
			!strings.Contains(err.Error(), "upgrade the provider") {
			t.Errorf("%s gave %v", stored, err)
		}
	}
}

// A state that awaits a teardown never plans empty, so the acceptance tests' states cannot hold one.
func TestDecodeMemory_keepsTheFirstFormatsDepartures(t *testing.T) {
	const stored = `{"version":1,"files":{},"others":["x"],"removed":["b"],"departures":[{"hosts":["b"],"inventory":{"hosts":[{"name":"b",` +
		`"address":"h","port":22,"instance_id":"i","groups":["g"],"user":"u","private_key":"k","password":"p","become_password":"q","host_key":"t",` +
		`"vars":{"n":12345678901234567890}}],"groups":[{"name":"p","children":["g"]}],"group_vars":{"g":{"a":null}}},"inventory_texts":["x"]}]}`
	memory, err := DecodeMemory([]byte(stored))
	want := strings.NewReplacer(`"version":1`, `"version":3`, `["x"]}]}`, `["x"]}],"inventory_dir":"@/."}`).Replace(
		stored)
	if encoded, _ := memory.Encode(); err != nil || string(encoded) != want {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func TestDecodeMemory_keepsReleasedPins(t *testing.T) {
	memory, err := DecodeMemory(
		[]byte(`{"version":2,"pins":{"b":{"machine":"m","key":"k"}},"departures":[{"hosts":["b"]}]}`))
	want := job.Pins{"b": {{Machine: "m", Keys: "k"}}}
	if err != nil || !reflect.DeepEqual(memory.Pins, want) || !reflect.DeepEqual(memory.Removals[0].Pins, want) {
		t.Errorf("got %+v, %v", memory, err)
	}
}
