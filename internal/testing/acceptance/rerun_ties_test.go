package acceptance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

// tiedTasks each leave something on a host that depends on other hosts. OUT stands for a file of the host's, and ON_LB
// for one on lb-1.
var tiedTasks = []string{
	show(`groups.web | sort`),
	show(`ansible_play_hosts | sort`),
	show(`groups.all | sort | map('extract', hostvars, 'weight') | list`),
	show(`groups.db | map('extract', hostvars) | map(attribute='learnt', default='nothing') | list`),
	`{raw: "echo {{ inventory_hostname }} > OUT", run_once: true}`,
	`{raw: "echo {{ weight }} > ON_LB", delegate_to: lb-1}`,
	show(`lookup('inventory_hostnames', 'web:db')`),
	show(`weight`),
}

// TestAccRerun_affectedLeavesTiedHostsAsARunOnAllWould changes hosts and files under playbooks that tie hosts together.
func TestAccRerun_affectedLeavesTiedHostsAsARunOnAllWould(t *testing.T) {
	t.Parallel()
	for number := range trials(2) {
		t.Run(fmt.Sprint("seed ", seed.Value(), ", trial ", number), func(t *testing.T) {
			r := &randomProject{project: newProject(t), random: rand.New(rand.NewPCG(seed.Value(), uint64(number)))}
			weights := map[string]int{}
			addHost := func(name string) {
				r.write(r.addHost(name, lab.Options{}).Dir+"/out/.keep", "")
				weights[name] = 0
			}
			// Each pair of trials shares out the tasks, so that none goes untried.
			order := rand.New(rand.NewPCG(seed.Value(), uint64(number/2))).Perm(len(tiedTasks))
			first := number * len(order) / 2
			writeRole := func(role string) {
				task := strings.NewReplacer(
					"OUT", "{{ dir }}/"+role,
					"ON_LB", r.hosts["lb-1"].Dir+"/out/{{ inventory_hostname }}."+role,
				).Replace(tiedTasks[order[(first+r.version)%len(order)]])
				r.version++
				r.write("roles/"+role+"/tasks/main.yml",
					fmt.Sprintf("- set_fact: {learnt: %d}\n- %s\n", r.version, task))
			}
			roles := []string{"db", "web", "lb"}
			for _, role := range roles {
				addHost(role + "-1")
			}
			for _, role := range roles {
				writeRole(role)
			}
			r.write("site.yml", plays("hosts: db, roles: [db]", "hosts: web, roles: [web]", "hosts: lb, roles: [lb]"))
			apply := func(trigger int) {
				r.write("weights.tf", fmt.Sprintf("locals { weights = %s }", encodeJSON(t, weights)))
				r.site(fmt.Sprintf("rerun_hosts = \"affected\"\ntriggers = %d\nhost_vars = { for name, host in "+
					"local.hosts : name => { dir = \"${host.dir}/out\", weight = local.weights[name] } }", trigger))
				r.apply()
			}
			apply(0)
			for round := range 3 * *rounds {
				role, names := roles[r.random.IntN(len(roles))], slices.Sorted(maps.Keys(weights))
				switch (number + round) % 3 {
				case 0:
					addHost(fmt.Sprint(role, "-", round+2))
				case 1:
					weights[names[r.random.IntN(len(names))]]++
				default:
					writeRole(role)
				}
				apply(round)
				before := r.onHosts()
				apply(round + 1)
				if after := r.onHosts(); !maps.Equal(before, after) {
					t.Fatalf("in round %d, a forced run changed\n%v to\n%v\n%s", round, before, after,
						filesUnder(r.path("roles")))
				}
			}
		})
	}
}

func TestAccRerun_affectedWidensAsFarAsNeededAndSaysWhy(t *testing.T) {
	p := newProject(t, "web-1", "db-1", "db-2", "lb-1")
	p.write("site.yml", plays("hosts: db, roles: [db]", "hosts: web, roles: [web]", "hosts: lb, roles: [lb]"))
	p.write("roles/db/tasks/main.yml", "- "+recordRun)
	p.write("roles/web/tasks/main.yml", "- "+recordRun)
	p.write("roles/lb/tasks/main.yml", "- "+saveJSON("backends", "groups.web"))
	p.site(`rerun_hosts = "affected"`)
	p.apply()

	p.addHost("web-2", lab.Options{})
	p.contains(p.apply(), "On 2 of 5 hosts: lb-1 and web-2. groups in roles/lb/tasks/main.yml ties the hosts together.")
	p.wantJSON("lb-1", "backends", `["web-1", "web-2"]`)
	p.write("roles/web/tasks/main.yml", "- "+recordRun+" # edited")
	p.contains(p.apply(), "On 2 of 5 hosts: web-1 and web-2.")
	p.wantRunCount("db-1", 1)

	// No plan can see a tie in a file that no run has read.
	p.write("peers.yml", "- "+saveJSON("peers", "hostvars['db-1'].learnt | default('nothing')"))
	p.write("roles/db/tasks/main.yml", "- set_fact: {learnt: something}")
	p.apply()
	p.write("roles/web/tasks/main.yml", `- include_tasks: "{{ playbook_dir }}/peers.yml"`)
	p.contains(p.apply(), "Playbook ran on more hosts than planned", "hostvars in peers.yml")
	p.wantJSON("web-1", "peers", `"something"`)
	p.planEmpty()
}

func TestAccRerun_changedSetsAnsibleLimit(t *testing.T) {
	p := newProject(t, "a")
	p.write("site.yml", play(saveJSON("limit", "ansible_limit | default(none)")))
	p.site(`rerun_hosts = "changed"`)
	p.apply()
	p.addHost("b", lab.Options{})
	p.apply()
	p.wantJSON("a", "limit", "null")
	p.wantJSON("b", "limit", `"b,localhost"`)
}

func TestAccSlices_refusePickingAHostOutOfThePlay(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("roles/cluster/defaults/main.yml", "size: 3\nleader: \"{{ ansible_play_hosts[0] }}\"\n")
	p.write("site.yml", plays("hosts: all, roles: [cluster], tasks: ["+recordRun+"]"))
	p.site("slices = 2")
	p.applyFails("picking a host out of ansible_play_hosts (roles/cluster/defaults/main.yml:2)")
	p.wantRuns("a")
}
