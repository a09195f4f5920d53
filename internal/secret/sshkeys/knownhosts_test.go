package sshkeys

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"
	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestLookUp_listsAHostWhereSSHKeygenFindsIt(t *testing.T) {
	seed.ForRapid()
	key, err := lab.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "known_hosts")
	names := []string{"a.b", "a", "ab", "::1", "[a]:2222", "[a.b]:2222", "[::1]:2222", "[a]:22"}
	patterns := append([]string{"*", "A", "a?b", "a*", "*.b", "?", "[*]:2222", "[a]:*", "[a]"}, names...)
	found := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom([]string{"", "", "", "!"}).Draw(t, "negation") +
				rapid.SampledFrom(patterns).Draw(t, "pattern")
		})
		hosts := strings.Join(rapid.SliceOfN(pattern, 1, 4).Draw(t, "patterns"), ",")
		if rapid.IntRange(0, 3).Draw(t, "hashed") == 0 {
			hosts = knownhosts.HashHostname(rapid.SampledFrom(names).Draw(t, "name"))
		}
		line := hosts + " " + key.Public + "\n"
		known, err := ParseKnownHosts(line)
		if err != nil || os.WriteFile(file, []byte(line), 0o600) != nil {
			t.Fatal(err)
		}
		for _, host := range []string{"a.b", "a", "::1"} {
			port, lookup := "22", host
			if rapid.Bool().Draw(t, "other port") {
				port, lookup = "2222", "["+host+"]:2222"
			}
			want := exec.Command("ssh-keygen", "-F", lookup, "-f", file).Run() == nil
			found[want]++
			if got := known.LookUp(host, "", port).Listed != nil; got != want {
				t.Fatalf("%s in %s: got %v", lookup, hosts, got)
			}
		}
	})
	if found[true] == 0 || found[false] == 0 {
		t.Errorf("the cases were all of one kind: %v", found)
	}
}
