package runner

import (
	"reflect"
	"testing"
)

func TestOver(t *testing.T) {
	defaults := SSH{
		Login:   Login{User: "shared", Port: 2222, PrivateKey: "shared key", Certificate: "shared certificate"},
		Bastion: Bastion{Address: "one", HostKey: "key of one", Login: Login{User: "jump"}},
	}
	got := SSH{Login: Login{User: "own", PrivateKeyFile: "own"}, Bastion: Bastion{Address: "two"}}.Over(defaults)
	if want := (SSH{Login: Login{User: "own", Port: 2222, PrivateKeyFile: "own"}, Bastion: Bastion{Address: "two"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := (SSH{Bastion: Bastion{Login: Login{User: "own"}}}).Over(defaults).Bastion; got.User != "own" ||
		got.HostKey != "key of one" {
		t.Errorf("got %+v", got)
	}
	tunnel := SSH{ProxyCommand: []string{"tunnel"}}
	if got := tunnel.Over(defaults); got.Bastion.Address != "" || got.ProxyCommand == nil {
		t.Errorf("a run's proxy_command did not replace the provider's bastion: %+v", got)
	}
	if got := defaults.Over(tunnel); got.Bastion.Address != "one" || got.ProxyCommand != nil {
		t.Errorf("a run's bastion did not replace the provider's proxy_command: %+v", got)
	}
}
