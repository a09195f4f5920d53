package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

const examplesDir = "../../../examples"

// example is a project that holds a copy of a directory in examples/, and nothing of the harness's.
type example struct{ *project }

func newExample(t *testing.T, dir string, hosts ...string) example {
	t.Helper()
	e := example{newProject(t, hosts...)}
	e.remove("versions.tf")
	e.copyIn(filepath.Join(examplesDir, dir))
	// Unlike a file's, the environment's variables need not be declared.
	e.env = append(e.env, "TF_VAR_ssh_user="+e.lab.User, "TF_VAR_ssh_private_key_file="+e.lab.KeyFile,
		"TF_VAR_base_dir="+e.served(""))
	return e
}

// served is the path of a file under base_dir.
func (e example) served(name string) string { return filepath.Join(e.lab.Dir, "srv", name) }

func (e example) set(variable string, value any) {
	encoded, err := json.Marshal(map[string]any{variable: value})
	must(e.t, err)
	e.write(variable+".auto.tfvars.json", string(encoded))
}

func (e example) endpoint(host string) map[string]any {
	return map[string]any{"address": e.hosts[host].Address, "port": e.hosts[host].Port}
}

func (e example) setHosts(variable string, hosts ...string) {
	endpoints := map[string]any{}
	for _, host := range hosts {
		endpoints[host] = e.endpoint(host)
	}
	e.set(variable, endpoints)
}

func (e example) wantServed(name, want string) {
	e.t.Helper()
	if got := e.read(e.served(name)); got != want {
		e.t.Errorf("%s = %q, want %q", name, got, want)
	}
}

func (e example) wantEntries(dir string, want ...string) {
	e.t.Helper()
	entries, err := os.ReadDir(e.served(dir))
	must(e.t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		e.t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

// logins counts each host's logins. The hosts share their files, so only this tells who was reached.
func (e example) logins() map[string]int {
	counts := map[string]int{}
	for name, host := range e.hosts {
		counts[name] = host.Logins()
	}
	return counts
}

// applyReaches wants an apply that logs in to these hosts and to no other.
func (e example) applyReaches(hosts ...string) string {
	e.t.Helper()
	before, out := e.logins(), e.apply()
	got, want := map[string]bool{}, map[string]bool{}
	for name, count := range e.logins() {
		if count > before[name] {
			got[name] = true
		}
	}
	for _, name := range hosts {
		want[name] = true
	}
	if !maps.Equal(got, want) {
		e.t.Errorf("the apply reached %v, want %v", got, want)
	}
	return out
}

func TestAccExample_demoConfiguresThreeHostsAndCleansUp(t *testing.T) {
	p := newProject(t)
	demo := filepath.Join(p.home, "demo")
	if out, err := exec.Command("go", "build", "-o", demo, "../demo").CombinedOutput(); err != nil {
		t.Fatalf("building the demo: %v\n%s", err, out)
	}
	quickstart, err := filepath.Abs(filepath.Join(examplesDir, "quickstart"))
	must(t, err)
	out := p.exec(demo, "-cli", cli, "-provider", providerBinary, "-example", quickstart)
	p.contains(out, "host shop web-2 127.", "<p>web-1 uses shop at 127.", "<p>web-2 uses shop at 127.",
		`"postgres://127.`, "No changes.", "changed file roles/web/templates/index.html.j2", "<p>Hello from web-1.</p>")
	p.lacks(out, "Warning")
	p.wantNothingLeft()
}

func TestAccExample_threeTierPassesTheTokenOnAndListsTheWebHosts(t *testing.T) {
	e := newExample(t, "three-tier", "db-1", "lb-1", "web-1", "web-2")
	e.set("db", e.endpoint("db-1"))
	e.set("lb", e.endpoint("lb-1"))
	e.setHosts("web", "web-1")
	out := e.applyReaches("db-1", "web-1", "lb-1")
	token := e.read(e.served("db-1/join_token"))
	if len(token) != 32 {
		t.Fatalf("the token is %q", token)
	}
	settings := fmt.Sprintf("PORT=8080\nDATABASE=%s:5432\nJOIN_TOKEN=%s\n", e.hosts["db-1"].Address, token)
	e.wantServed("web-1/app.env", settings)
	e.lacks(out+e.logs(), token)
	e.planEmpty()

	e.setHosts("web", "web-1", "web-2")
	e.lacks(e.applyReaches("web-2", "lb-1"), token)
	e.wantServed("web-2/app.env", settings)
	e.contains(e.read(e.served("lb-1/haproxy.cfg")),
		fmt.Sprintf("server web-1 %s:8080 check\nserver web-2 %s:8080 check", e.hosts["web-1"].Address,
			e.hosts["web-2"].Address))
	e.checkState(e.hasOutput("backends", `["web-1","web-2"]`))
}

func TestAccExample_clusterTearsDownOnlyTheNodeThatLeaves(t *testing.T) {
	e := newExample(t, "cluster", "coordinator", "node-1", "node-2")
	e.set("coordinator", e.endpoint("coordinator"))
	e.setHosts("nodes", "node-1", "node-2")
	e.applyReaches("coordinator", "node-1", "node-2")
	e.wantServed("coordinator/members/node-2", e.hosts["node-2"].Address+"\n")
	e.wantEntries("node-2", "data")

	e.setHosts("nodes", "node-1")
	e.applyReaches("coordinator", "node-2")
	e.wantEntries("coordinator/members", "node-1")
	e.wantEntries("node-1", "data")
	e.wantEntries("node-2")

	must(t, e.hosts["node-1"].Stop())
	e.contains(e.destroy(), "node-1: unreachable")
	e.wantEntries("coordinator/members")
}

func TestAccExample_bastionCarriesTheConnections(t *testing.T) {
	e := newExample(t, "bastion", "web-1")
	bastion := e.addHost("bastion", lab.Options{Config: []string{"LogLevel DEBUG1", "MaxSessions 0"}})
	e.set("bastion", map[string]any{"address": bastion.Address, "port": bastion.Port, "host_key": bastion.HostKey})
	e.setHosts("web", "web-1")
	e.applyReaches("bastion", "web-1")
	e.wantServed("web-1/motd", "web-1 is managed by Terraform.\n")
	e.contains(bastion.Log(), fmt.Sprintf("target %s port %d", e.hosts["web-1"].Address, e.hosts["web-1"].Port))
	e.checkState(e.hasOutput("host_keys", fmt.Sprintf(`{"web-1":%q}`, e.hosts["web-1"].HostKey)))
}

func TestAccExample_moduleIsUsedTwiceAndRemovesItsSite(t *testing.T) {
	e := newExample(t, "module", "web-1")
	e.setHosts("web", "web-1")
	e.expect(0, "get")
	e.applyReaches("web-1")
	e.wantServed("web-1/blog/index.html", "<h1>Our blog</h1>\n")
	e.wantServed("web-1/docs/index.html", "<h1>Our manual</h1>\n")
	e.checkState(e.hasOutput("pages",
		fmt.Sprintf(`{"blog":{"web-1":%q},"docs":{"web-1":%q}}`, e.served("web-1/blog/index.html"),
			e.served("web-1/docs/index.html"))))

	e.write("main.tf", strings.Replace(e.read("main.tf"), `blog = "Our blog", `, "", 1))
	e.planChanges()
	e.checkPlan(plancheck.ExpectResourceAction(`module.site["docs"].ansible_run.this`, plancheck.ResourceActionNoop))
	e.applyPlan()
	e.wantEntries("web-1", "docs")
}

func TestAccExample_productionModulePassesItsTestWithoutHosts(t *testing.T) {
	e := newExample(t, "production/modules/shop")
	e.remove("lab.tf.json")
	e.contains(e.expect(0, "test"), "2 passed, 0 failed")
}
