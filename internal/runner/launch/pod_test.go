package launch

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPodIsMergedIntoTheManifest(t *testing.T) {
	const ours = `{"a":{"b":1,"c":2},"drop":["ALL"],"list":[{"name":"x","v":1},{"name":"y"}]}`
	for theirs, want := range map[string]string{
		`{}`: ours,
		`{"a":{"b":null,"d":{"e":null}},"drop":["NET"],"list":null}`: `{"a":{"c":2,"d":{}},"drop":["NET"]}`,
		`{"a":null,"drop":null,"list":[{"name":"z"},{"name":"y","v":2},{"w":3}]}`: `{"list":[{"name":"x","v":1,"w":3},` +
			`{"name":"y","v":2},{"name":"z"}]}`,
	} {
		if got, _ := json.Marshal(merged(decode[object](t, ours), decode[object](t, theirs))); string(got) != want {
			t.Errorf("%s gives %s, want %s", theirs, got, want)
		}
	}
}

func TestPodWaitsOnlyForWhatCanPass(t *testing.T) {
	const unschedulable = `{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"full"}]}`
	const creating = `{"containerStatuses":[{"name":"ansible","state":{"waiting":{"reason":"ContainerCreating"}}}]}`
	for _, c := range []struct {
		status           string
		age              time.Duration
		waiting, failure string
	}{
		{status: `{"containerStatuses":[{"name":"ansible","state":{"running":{}}}]}`},
		{status: unschedulable, waiting: "Unschedulable: full"},
		{status: unschedulable, age: 10 * time.Minute, waiting: "Unschedulable: full"},
		{status: unschedulable, age: time.Hour, failure: "still Unschedulable: full"},
		{
			status: `{"containerStatuses":[{"state":{"waiting":{"reason":"ErrImagePull"}}}]}`, age: time.Minute,
			waiting: "Pending: ErrImagePull",
		},
		{
			status:  `{"containerStatuses":[{"state":{"waiting":{"reason":"InvalidImageName"}}}]}`,
			failure: "InvalidImageName",
		},
		{status: creating, age: time.Minute, waiting: "Pending: ContainerCreating"},
		{status: creating, age: time.Hour, failure: "still Pending: ContainerCreating"},
		{
			status: `{"initContainerStatuses":[{"state":{"waiting":{"reason":"ImagePullBackOff","message":"no"}}}]}`,
			age:    2 * time.Minute, failure: "ImagePullBackOff: no",
		},
		{
			status:  `{"initContainerStatuses":[{"name":"init","state":{"terminated":{"reason":"Completed"}}}]}`,
			waiting: "Pending",
		},
		{status: `{"phase":"Failed","reason":"Evicted","message":"low on memory"}`, failure: "Evicted: low on memory"},
		{
			status: `{"containerStatuses":[{"name":"ansible","state":{"terminated":{"reason":"OOMKilled","exitCode":137}}}]}`, failure: "137 (OOMKilled)",
		},
	} {
		waiting, err := decode[podStatus](t, c.status).waitingFor(c.age, c.age)
		if waiting != c.waiting || (err == nil) != (c.failure == "") ||
			err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s after %v: %q, %v", c.status, c.age, waiting, err)
		}
	}
}

func TestPodEndsIfTheProviderNeverConnects(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("/bin/sh", "-c", podMain, "sh", dir, "0", "600", "true")
	cmd.WaitDelay = 100 * time.Millisecond
	out, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "no controller within 0 seconds") {
		t.Errorf("%v: %s", cmd.ProcessState, out)
	}
	// In a pod, the command that still waits for its pipes ends with the container.
	if out, err := exec.Command("/bin/sh", "-c", podConnect, "sh", dir).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
