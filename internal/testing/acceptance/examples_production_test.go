//go:build machine

package acceptance

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// shop is examples/production, on whole Debian machines.
type shop struct {
	example
	machines map[string]*lab.Machine
}

// declare gives each name a machine, by its ID. One that is new is booted.
func (s shop) declare(web map[string]string) {
	declared := map[string]any{}
	add := func(name, role, id string) {
		if s.machines[id] == nil {
			machine, err := s.lab.AddMachine("../../../.tools/rootfs")
			must(s.t, err)
			s.machines[id] = machine
		}
		machine := s.machines[id]
		declared[name] = map[string]any{
			"role": role, "address": machine.Address, "port": machine.Port, "instance_id": id,
		}
	}
	add("db", "database", "db")
	add("lb", "balancer", "lb")
	for name, id := range web {
		add(name, "web", id)
	}
	s.set("machines", declared)
}

func (s shop) get(id string, port int) (string, error) {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://%s:%d/", s.machines[id].Address, port))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d", response.StatusCode)
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(page), "<p>Release "), "</p>\n"), err
}

func (s shop) wantPages(want ...string) {
	s.t.Helper()
	s.eventually(fmt.Sprint("the balancer serves just ", want), 10*time.Second, func() bool {
		pages := map[string]bool{}
		for range 3 * len(want) {
			page, _ := s.get("lb", 8000)
			pages[page] = true
		}
		return slices.Equal(slices.Sorted(maps.Keys(pages)), want)
	})
}

// applyUnderLoad wants the balancer to answer every request meanwhile.
func (s shop) applyUnderLoad() string {
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	failure := make(chan error, 1)
	go func() {
		var err error
		for ; ctx.Err() == nil && err == nil; time.Sleep(50 * time.Millisecond) {
			_, err = s.get("lb", 8000)
		}
		failure <- err
	}()
	out := s.apply()
	stop()
	must(s.t, <-failure)
	return out
}

func (s shop) logIn(id, user, keyFile string) (string, int) {
	machine := s.machines[id]
	return s.try("ssh", "-F", "/dev/null", "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o",
		"UserKnownHostsFile=/dev/null", "-i", keyFile, "-p", fmt.Sprint(machine.Port), user+"@"+machine.Address, "true")
}

func TestAccMachine_productionExample(t *testing.T) {
	s := shop{newExample(t, "production"), map[string]*lab.Machine{}}
	s.declare(map[string]string{"web-1": "one", "web-2": "two"})
	s.set("release", "1.0")
	s.set("database_password", "first-Password-1")
	s.set("deploy_keys", []string{s.lab.Key.Public})
	s.expect(0, "get")

	out := s.apply()
	s.wantPages("1.0 on web-1", "1.0 on web-2")
	refusal, _ := s.logIn("one", "root", s.lab.KeyFile)
	s.contains(refusal, "Permission denied")
	token := s.read(s.machines["db"].ChangedFile("/etc/shop/api_token"))
	s.checkState(s.hasOutput("api_token", fmt.Sprintf("%q", token)))
	s.lacks(out+s.logs(), token, "first-Password-1", "changed: web : Ask the balancer for no more")
	s.planEmpty()

	t.Log("an upgrade, which also starts to rotate the key and rotates the password")
	s.exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.home+"/next")
	s.set("deploy_keys", []string{s.lab.Key.Public, s.read(s.home + "/next.pub")})
	s.set("release", "2.0")
	s.set("database_password", "second-Password-2")
	s.applyUnderLoad()
	s.wantPages("2.0 on web-1", "2.0 on web-2")
	s.contains(s.logs(), "web-1: changed: web : Ask the balancer for no more traffic")
	s.contains(s.read(s.machines["two"].ChangedFile("/etc/shop.env")), "second-Password-2")

	t.Log("an added host and a renamed one")
	s.declare(map[string]string{"web-1": "one", "web-b": "two", "web-3": "three"})
	s.contains(s.apply(), "renamed host web-2 to web-b", "added host web-3")
	s.wantPages("2.0 on web-1", "2.0 on web-3", "2.0 on web-b")

	t.Log("a replaced machine and a removed one")
	s.declare(map[string]string{"web-1": "four", "web-b": "two"})
	s.contains(s.apply(), "new machine of web-1", "the old machine of web-1", "removed host web-3")
	s.wantPages("2.0 on web-1", "2.0 on web-b")
	for _, id := range []string{"one", "three"} {
		if page, err := s.get(id, 8080); err == nil {
			t.Errorf("the machine %s has left, and serves %q", id, page)
		}
	}

	t.Log("an ad-hoc command with the new key, and the drift that it causes")
	s.set("ssh_private_key_file", s.home+"/next")
	s.env = append(s.env, "TF_ANSIBLE_REPLAY=replay", "TF_ANSIBLE_DRIFT=all")
	s.planEmpty()
	s.exec("sh", "-c",
		`. replay/site/env.sh && ANSIBLE_SSH_ARGS="-o ControlMaster=no" ansible web-b -a "rm /etc/shop.env"`)
	s.set("deploy_keys", []string{s.read(s.home + "/next.pub")})
	s.contains(s.apply(), "drifted host web-b")
	s.read(s.machines["two"].ChangedFile("/etc/shop.env"))
	refusal, _ = s.logIn("db", "shop-deploy", s.lab.KeyFile)
	s.contains(refusal, "Permission denied")

	t.Log("adopting the fleet")
	must(t, os.Remove(s.path("terraform.tfstate")))
	for _, name := range []string{"first_login", "site"} {
		s.write(name+".tf", fmt.Sprintf("import {\nto = module.shop.ansible_run.%s\nid = \"adopt\"\n}", name))
	}
	s.contains(s.apply(), "2 imported")
	s.planEmpty()
}
