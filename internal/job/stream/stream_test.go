package stream

import (
	"bytes"
	"encoding/json"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// sending returns the provider's end of a channel on which a controller sends these bytes, and nothing more.
func sending(t *testing.T, sent []byte) *Channel {
	near, far := net.Pipe()
	provider, controller := ProviderSide(near), ControllerSide(far, false)
	t.Cleanup(provider.Close)
	go func() {
		if channel, err := controller.Accept(); err == nil {
			_, _ = channel.conn.Write(sent) // The reader may have given up.
			channel.Close()
		}
	}()
	channel, err := provider.Open(RunChannel)
	if err != nil {
		t.Fatal(err)
	}
	return channel
}

func TestReceiveEvent_takesEveryKindAndNoticesALostOne(t *testing.T) {
	var sent bytes.Buffer
	for i, kind := range append(slices.Clip(event.Kinds), event.End{}) {
		envelope, _ := event.Wrap(i+1+i/len(event.Kinds), kind)
		_ = json.NewEncoder(&sent).Encode(envelope)
	}
	channel := sending(t, sent.Bytes())
	for _, want := range event.Kinds {
		if got, err := channel.ReceiveEvent(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v and %v, want %#v", got, err, want)
		}
	}
	if got, err := channel.ReceiveEvent(); err == nil || !strings.Contains(err.Error(), "an event was lost") {
		t.Errorf("got %v and %v", got, err)
	}
}

// What arrives is an error, or an event that can be passed on.
func FuzzReceiveEvent(f *testing.F) {
	f.Add([]byte(
		`{"number":1,"kind":"Output","fields":{"value":[1e400,{"a":null}]}} {"number":2,"kind":"End","fields":null}`))
	f.Fuzz(func(t *testing.T, sent []byte) {
		for channel := sending(t, sent); ; {
			e, err := channel.ReceiveEvent()
			if err != nil {
				return
			}
			if _, err := event.Wrap(1, e); err != nil {
				t.Fatalf("%#v: %v", e, err)
			}
		}
	})
}
