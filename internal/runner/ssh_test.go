package runner

import "testing"

func TestOver(t *testing.T) {
	defaults := SSH{
		Login:   Login{User: "shared", Port: 2222, PrivateKey: "shared key", Certificate: "shared certificate"},
		Bastion: Bastion{Address: "one", HostKey: "key of one", Login: Login{User: "jump"}},
	}
	got := SSH{Login: Login{User: "own", PrivateKeyFile: "own"}, Bastion: Bastion{Address: "two"}}.Over(defaults)
	if want := (SSH{Login: Login{User: "own", Port: 2222, PrivateKeyFile: "own"}, Bastion: Bastion{Address: "two"}}); got != want {
		t.Errorf("got %+v", got)
	}
	if got := (SSH{Bastion: Bastion{Login: Login{User: "own"}}}).Over(defaults).Bastion; got.User != "own" || got.HostKey != "key of one" {
		t.Errorf("got %+v", got)
	}
}
