package sshaccess

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

var (
	fingerprint  = regexp.MustCompile(`SHA256:[\w+/]{43}`)
	offendingKey = regexp.MustCompile(`Offending .*key in (.+):(\d+)`)
)

// describeRefusedKey says why ssh did not accept a machine's key, and whether that is because it has changed.
// The trust is nil for a jump host.
func describeRefusedKey(t *trust, name, stderr string) (message string, changed bool) {
	stderr = strings.Join(significantLines(stderr), "\n")
	presented := fingerprint.FindString(stderr)
	switch {
	case strings.Contains(stderr, "revoked"):
		return fmt.Sprintf("the host key of %s is marked @revoked in known_hosts.\nGive the machine a new key.",
			name), false
	case presented == "" && t == nil:
		return fmt.Sprintf("the host key of %s is not known: Host key verification failed.\n"+
			"Add the key to your own known_hosts file, or use the bastion block and its host_key.", name), false
	case presented == "" && t.source != usersKnownHosts:
		return fmt.Sprintf("the host key of %s is not known, and no authority that you trust has signed it.\n"+
			"If the machine was rebuilt, change its instance_id, or give the new key in host_key.", name), false
	case presented == "":
		return fmt.Sprintf("the host key of %s is not known, and host key checking is strict.\n"+
			"Give the key in host_key or known_hosts, or set host_key_checking to \"accept-new\".", name), false
	}

	source := usersKnownHosts
	var expected []string
	if t != nil {
		source = t.source
		for _, entry := range t.expected {
			expected = append(expected, ssh.FingerprintSHA256(entry.Key))
		}
	}
	if source == usersKnownHosts && expected != nil {
		source = givenKnownHosts
	}
	remedy := map[keySource]string{
		givenHostKey:    "correct its host_key",
		givenKnownHosts: "correct known_hosts",
		pinnedKey: "set its instance_id to something that changes with the machine, or give the new key in " +
			"host_key",
		usersKeys:       "set its instance_id, or remove its old key from your own known_hosts with `ssh-keygen -R`",
		firstContact:    "apply again",
		usersKnownHosts: "remove its old key with `ssh-keygen -R`",
	}[source]
	return fmt.Sprintf("the host key of %s has changed.\nexpected:  %s\npresented: %s\n"+
		"If the machine was rebuilt, %s. If not, somebody may be intercepting the connection.",
		name, cmp.Or(strings.Join(expected, ", "), findOffendingKey(stderr)), presented, remedy), true
}

// findOffendingKey finds, in the user's own file, the key that ssh expected.
func findOffendingKey(stderr string) string {
	match := offendingKey.FindStringSubmatch(stderr)
	if match == nil {
		return "another key"
	}
	file, number := match[1], match[2]
	content, _ := os.ReadFile(file) // The place alone is of use too.
	for i, line := range strings.Split(string(content), "\n") {
		if _, _, key, _, _, err := ssh.ParseKnownHosts([]byte(line)); err == nil && strconv.Itoa(i+1) == number {
			return fmt.Sprintf("%s (%s:%s)", ssh.FingerprintSHA256(key), file, number)
		}
	}
	return "the key at " + file + ":" + number
}
