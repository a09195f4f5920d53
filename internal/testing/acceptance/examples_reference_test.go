package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// newReference prepares the example of a reference page, on the host web-1.
func newReference(t *testing.T, dir string, moreHosts ...string) example {
	t.Helper()
	e := newExample(t, dir, append(moreHosts, "web-1")...)
	e.setHosts("web", "web-1")
	return e
}

func TestAccExample_providerKeepsItsSecretsOutOfState(t *testing.T) {
	e := newReference(t, "provider")
	e.set("ssh_private_key", e.lab.Key.Private)
	e.set("api_token", "token-of-the-api")
	e.apply()
	e.wantFile("web-1", "app.conf", "token=token-of-the-api\n")
	e.lacks(e.read("terraform.tfstate"), "token-of-the-api", "PRIVATE KEY")
}

func TestAccExample_runResource(t *testing.T) {
	e := newReference(t, "resources/ansible_run")
	e.apply()
	e.wantFile("web-1", "app.conf", "port=8080 features=search,cart\n")
	e.checkState(e.hasOutput("urls", fmt.Sprintf(`["http://%s:8080"]`, e.hosts["web-1"].Address)))
}

func TestAccExample_hostResource(t *testing.T) {
	e := newReference(t, "resources/ansible_host")
	e.apply()
	e.wantFile("web-1", "app.conf", "port=8080\n")
}

func TestAccExample_groupResource(t *testing.T) {
	e := newReference(t, "resources/ansible_group")
	e.apply()
	e.wantFile("web-1", "app.conf", "ntp=ntp1.example.com,ntp2.example.com\n")
}

func TestAccExample_inventoryResource(t *testing.T) {
	e := newReference(t, "resources/ansible_inventory")
	e.apply()
	e.wantFile("web-1", "app.conf", "port=8080\n")
	e.write("inventory.json", e.expect(0, "output", "-raw", "inventory"))
	e.contains(e.exec("ansible-playbook", "-i", "inventory.json", "site.yml", "--list-hosts"), "hosts (1): web-1")
}

func TestAccExample_runDataSource(t *testing.T) {
	e := newReference(t, "data-sources/ansible_run")
	e.write("home.tf", `output "home" { value = data.ansible_run.facts.host_outputs["web-1"].home }`)
	e.apply()
	e.checkState(e.hasOutput("home", fmt.Sprintf("%q", e.hosts["web-1"].Dir)))
}

func TestAccExample_ephemeralRunKeepsTheTokenOutOfState(t *testing.T) {
	e := newReference(t, "ephemeral-resources/ansible_run", "leader")
	e.set("leader", e.endpoint("leader"))
	e.write(filepath.Join(e.hosts["leader"].Dir, "join_token"), "token-of-the-leader\n")
	out := e.apply()
	e.wantFile("web-1", "app.conf", "token=token-of-the-leader\n")
	e.lacks(out+e.read("terraform.tfstate")+e.logs(), "token-of-the-leader")
}

func TestAccExample_runActionOnDemandAndOnANewRelease(t *testing.T) {
	e := newReference(t, "actions/ansible_run")
	touched := filepath.Join(e.hosts["web-1"].Dir, "restart.txt")
	e.applyReaches()
	for _, arg := range []string{"-invoke=action.ansible_run.restart", "-var=release=2.0"} {
		e.apply(arg)
		if err := os.Remove(touched); err != nil {
			t.Errorf("apply %s restarted nothing: %v", arg, err)
		}
	}
}

func TestAccExample_jinjaFunction(t *testing.T) {
	e := newReference(t, "functions/jinja")
	e.apply()
	e.wantFile("web-1", "app.conf", "web-1.example.com {{.Status}}\n")
}
