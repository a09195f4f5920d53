package sshkeys

import (
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func FuzzParseKnownHosts(f *testing.F) {
	key, err := lab.NewKey()
	if err != nil {
		f.Fatal(err)
	}
	f.Add("# note\r\n@revoked *.b,!a.b "+key.Public+"\n[a]:2222 "+key.Public+" comment\n|1|YQ==|YQ== "+key.Public, "a")
	f.Add("@cert-authority\n\u00a0\n", "")
	f.Fuzz(func(t *testing.T, text, host string) {
		known, err := ParseKnownHosts(text)
		known.LookUp(host, "a", "2222")
		again, _ := ParseKnownHosts(string(known.For("*")))
		if err != nil && known != nil || len(again) != len(known) || again.PublicText() != known.PublicText() {
			t.Errorf("%d keys were read, and %d when written and read again: %v", len(known), len(again), err)
		}
	})
}
