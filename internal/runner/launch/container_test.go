package launch

import (
	"slices"
	"strings"
	"testing"
)

// The tests run Docker's client, but not its engine. Each of these options is in the reference of `docker container
// run`.
func TestDockerGetsOursAfterTheUsersAndNoOptionOfPodmans(t *testing.T) {
	docker := containerEngine{Block{Image: "ee:1", Args: []string{"--pull", "always"}}, "", Docker}
	got := docker.runArgs("name", container{mounts: []string{"/home/a b"}})[:12]
	want := []string{
		"run", "--network=host", "--pull", "always", "--rm", "--interactive", "--name=name",
		"--label=app.kubernetes.io/managed-by=terraform-provider-ansible", "--stop-timeout=0", "--log-driver=none",
		"--tmpfs=/home/a b:rw,exec,mode=777", "--tmpfs=" + programDir + ":rw,exec,mode=777",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	docker.Args = []string{"--net=lab"}
	if got := docker.runArgs("name", container{}); slices.Contains(got, "--network=host") {
		t.Errorf("two networks: %q", got)
	}
}

func TestRunArgsThatWouldBreakTheStreamAreRefused(t *testing.T) {
	for arg := range strings.FieldsSeq(
		"-t -it -d --tty --detach=true --log-driver=journald --rm=false --name --restart=always") {
		if CheckRunArg(arg) == nil {
			t.Errorf("%s is accepted", arg)
		}
	}
	for arg := range strings.FieldsSeq("-v -e --dns=it --pull=never --network dit - -i --device --tmpfs=/t") {
		if err := CheckRunArg(arg); err != nil {
			t.Error(err)
		}
	}
}
