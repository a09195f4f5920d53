package sshaccess

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"
)

var fingerprintPattern = regexp.MustCompile(`SHA256:[\w+/]{43}`)

// refusal explains why ssh did not accept the machine's key.
func (t *trust) refusal(who, stderr string) string {
	presented := fingerprintPattern.FindString(stderr)
	if presented == "" {
		return fmt.Sprintf("the host key of %s is not known, and host key checking is strict.\n"+
			"Give the key in host_key or known_hosts, or set host_key_checking to \"accept-new\".", who)
	}
	var expected []string
	for _, key := range t.expected {
		expected = append(expected, ssh.FingerprintSHA256(key))
	}
	remedy := map[source]string{
		givenKey:        "correct its host_key",
		givenKnownHosts: "correct known_hosts",
		pinnedKey:       "set its instance_id to something that changes with the machine, or give the new key in host_key",
		userKnownHosts:  "remove its old key with `ssh-keygen -R`",
	}[t.source]
	return fmt.Sprintf("the host key of %s has changed.\nexpected:  %s\npresented: %s\n"+
		"If the machine was rebuilt, %s. If not, somebody may be intercepting the connection.",
		who, cmp.Or(strings.Join(expected, ", "), offendingKey(stderr)), presented, cmp.Or(remedy, "apply again"))
}

var offendingPattern = regexp.MustCompile(`Offending .*key in (.+):(\d+)`)

// offendingKey finds, in the user's own file, the key that ssh expected.
func offendingKey(stderr string) string {
	match := offendingPattern.FindStringSubmatch(stderr)
	if match == nil {
		return "another key"
	}
	content, _ := os.ReadFile(match[1]) // The place alone is of use too.
	for i, line := range strings.Split(string(content), "\n") {
		if _, _, key, _, _, err := ssh.ParseKnownHosts([]byte(line)); err == nil && fmt.Sprint(i+1) == match[2] {
			return fmt.Sprintf("%s (%s:%s)", ssh.FingerprintSHA256(key), match[1], match[2])
		}
	}
	return "the key at " + match[1] + ":" + match[2]
}
