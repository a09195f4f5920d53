package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

var peakPattern = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// measure reports how long something takes, and the provider's peak memory meanwhile.
func (p *project) measure(b *testing.B, name string, do func()) {
	done, peak := make(chan struct{}), make(chan int)
	go func() {
		highest, providers := 0, map[int32]bool{}
		for tick := 0; ; tick++ {
			select {
			case <-done:
				peak <- highest
				return
			case <-time.After(20 * time.Millisecond):
			}
			if tick%10 == 0 {
				for pid, command := range p.processes() {
					if isProvider(command) {
						providers[pid] = true
					}
				}
			}
			for pid := range providers {
				status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
				if match := peakPattern.FindSubmatch(status); match != nil {
					kilobytes, _ := strconv.Atoi(string(match[1]))
					highest = max(highest, kilobytes)
				}
			}
		}
	}()
	started, cpuBefore := time.Now(), childrenCPU(b)
	do()
	b.ReportMetric((childrenCPU(b) - cpuBefore).Seconds(), name+"-cpu-s")
	b.ReportMetric(time.Since(started).Seconds(), name+"-s")
	close(done)
	b.ReportMetric(float64(<-peak)/1024, name+"-MB")
	b.ReportMetric(0, "ns/op")
}

// childrenCPU is the processor time of the commands that have ended so far, and of their own children.
func childrenCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func forSizes(b *testing.B, sizes []int, run func(b *testing.B, size int)) {
	for _, size := range sizes {
		b.Run(strconv.Itoa(size), func(b *testing.B) { run(b, size) })
	}
}

var localPlaybook = strings.Replace(play(`{debug: {}}`), "all", "localhost", 1)

// hostNames defines local.names. Terraform's range() stops at 1,024.
func hostNames(size int) string {
	return fmt.Sprintf(`locals { names = flatten([for i in range(%d) : [for j in range(50) : "web-${i}-${j}"]]) }`+
		"\n", size/50)
}

func benchmarkPlan(b *testing.B, hosts string, sizes ...int) {
	forSizes(b, sizes, func(b *testing.B, size int) {
		p := newProject(b)
		p.write("site.yml", localPlaybook)
		p.config(hostNames(size) + fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook  = "site.yml"
  host_vars = { for i, name in local.names : name => { weight = i } }
  %s
}`, hosts))
		p.measure(b, "first-plan", func() { p.planChanges() })
		p.applyPlan()
		p.measure(b, "empty-plan", func() { p.planEmpty() })
		p.write("site.yml", p.read("site.yml")+"# edited\n")
		p.measure(b, "rerun-plan", func() { p.planChanges() })
	})
}

const manyHosts = `hosts = { for name in local.names : name => { address = "${name}.invalid", groups = ["web"] } }`

func BenchmarkHostMap(b *testing.B) { benchmarkPlan(b, manyHosts, 500, 5000) }

// The data source and the ephemeral resource run their playbook during the plan.
func BenchmarkHostMapInOtherTypes(b *testing.B) {
	const run = manyHosts + "\nplaybook = \"site.yml\""
	for name, config := range map[string]string{
		"inventory":   `resource "ansible_inventory" "site" {` + "\n" + manyHosts + "\n}",
		"data-source": `data "ansible_run" "site" {` + "\n" + run + "\n}",
		"ephemeral":   `ephemeral "ansible_run" "site" {` + "\n" + run + "\n}",
		"action":      `action "ansible_run" "site" {` + "\nconfig {\n" + run + "\n}\n}",
	} {
		b.Run(name, func(b *testing.B) {
			p, args := newProject(b), []string{"plan"}
			if name == "action" {
				args = append(args, "-invoke=action.ansible_run.site")
			}
			p.write("site.yml", localPlaybook)
			p.config(hostNames(5000) + config)
			p.measure(b, "plan", func() { p.expect(0, args...) })
		})
	}
}

func BenchmarkHostObjects(b *testing.B) {
	benchmarkPlan(b,
		`inventory = { for name in local.names : name => { kind = "host", name = name, address = "${name}.invalid", groups = ["web"] } }`, 500, 5000)
}

// Terraform takes time quadratic in the number of sensitive attributes, set or not, and each block has three.
func BenchmarkHostBlocks(b *testing.B) {
	benchmarkPlan(b, `dynamic "host" {
    for_each = local.names
    content {
      name    = host.value
      address = "${host.value}.invalid"
      groups  = ["web"]
    }
  }`, 50, 200, 500)
}

func BenchmarkTrackedFiles(b *testing.B) {
	forSizes(b, []int{1, 2000, 20000}, func(b *testing.B, size int) {
		p := newProject(b, "web-1")
		p.write("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [big]\n")
		p.write("roles/big/tasks/main.yml", "- "+recordRun)
		for i := range size - 1 {
			p.write(fmt.Sprintf("roles/big/files/%d/%d.conf", i/50, i), strings.Repeat(fmt.Sprintln("line", i), 400))
		}
		p.site("")
		p.apply()
		p.measure(b, "ten-empty-plans", func() {
			for range 10 {
				p.planEmpty()
			}
		})
	})
}

// Terraform takes time quadratic in the length of a list.
func BenchmarkListInOutputs(b *testing.B) {
	for shape, filter := range map[string]string{"list": "list", "text": "join(',')"} {
		b.Run(shape, func(b *testing.B) {
			forSizes(b, []int{1000, 10000}, func(b *testing.B, size int) {
				p := newProject(b)
				task := fmt.Sprintf(`{set_stats: {data: {many: "{{ range(%d) | %s }}"}}}`, size, filter)
				p.write("site.yml", strings.Replace(play(task), "all", "localhost", 1))
				p.config(`resource "ansible_run" "site" { playbook = "site.yml" }`)
				p.apply()
				p.measure(b, "empty-plan", func() { p.planEmpty() })
			})
		})
	}
}

// BenchmarkRunsThatShareARole copies one run's state, since 200 real runs would show nothing more.
func BenchmarkRunsThatShareARole(b *testing.B) {
	p := newProject(b, "web-1")
	p.write("site.yml", "- {hosts: all, gather_facts: false, roles: [big]}")
	p.write("roles/big/tasks/main.yml", "- "+recordRun)
	for i := range 1999 {
		p.write(fmt.Sprintf("roles/big/files/%d/%d.conf", i/50, i), strings.Repeat(fmt.Sprintln("line", i), 400))
	}
	p.site("count = 1")
	p.apply()
	state := decodeJSON(b, p.read("terraform.tfstate")).(map[string]any)
	resource := state["resources"].([]any)[0].(map[string]any)
	instances := resource["instances"].([]any)
	for i := 1; i < 200; i++ {
		instance := maps.Clone(instances[0].(map[string]any))
		attributes := maps.Clone(instance["attributes"].(map[string]any))
		attributes["id"] = fmt.Sprint("run-", i)
		instance["index_key"], instance["attributes"] = i, attributes
		instances = append(instances, instance)
	}
	resource["instances"] = instances
	encoded, err := json.MarshalIndent(state, "", "  ")
	must(b, err)
	p.write("terraform.tfstate", string(encoded))
	p.site("count = 200")
	p.measure(b, "empty-plan", func() { p.planEmpty() })
	b.ReportMetric(float64(len(encoded))/1e6, "state-MB")
}

func BenchmarkTasks(b *testing.B) {
	forSizes(b, []int{100, 1000}, func(b *testing.B, size int) {
		p := newProject(b, "web-1")
		tasks := make([]string, size)
		for i := range tasks {
			tasks[i] = fmt.Sprintf(`{name: "task %d", command: "true"}`, i)
		}
		p.write("site.yml", play(tasks...))
		p.site("")
		p.measure(b, "apply", func() { p.apply() })
	})
}

func BenchmarkRealHosts(b *testing.B) {
	forSizes(b, []int{20, 200}, func(b *testing.B, size int) {
		p := newProject(b)
		for i := range size {
			p.addHost(fmt.Sprint("web-", i), lab.Options{})
		}
		p.write("site.yml", play(`{ping: {}}`, recordRun))
		p.site("")
		p.measure(b, "apply", func() { p.apply() })
		for name := range p.hosts {
			p.wantRuns(name, "ran")
		}
		p.wantNothingLeft()
	})
}

func BenchmarkTwentyRunsAtOnce(b *testing.B) {
	p := newProject(b, "web-1", "web-2")
	p.write("site.yml", play(`{ping: {}}`, recordRun))
	p.site("count = 20")
	p.measure(b, "apply", func() { p.apply("-parallelism=20") })
	p.wantRunCount("web-1", 20)
	p.wantNothingLeft()
}

func BenchmarkTaskThatPrints50MB(b *testing.B) {
	p := newProject(b, "web-1")
	p.write("site.yml", play(`{shell: 'yes "line of noise" | head -c 50000000; exit 1'}`))
	p.site("verbosity = 3\nsecret_vars = { token = \"hunter2-marker\" }")
	p.measure(b, "apply", func() {
		_, diagnostic, _ := strings.Cut(p.applyFails(), "Error: ")
		b.ReportMetric(float64(len(diagnostic))/1000, "error-KB")
	})
	b.ReportMetric(float64(len(p.read("terraform.tfstate")))/1000, "state-KB")
}

func BenchmarkStartAfterALateSSHD(b *testing.B) {
	p := newProject(b)
	late := p.addHost("web-1", lab.Options{Stopped: true})
	p.write("site.yml", recordingPlaybook)
	p.site("")
	cmd, _ := p.startApply()
	p.awaitLog("waiting for SSH")
	time.Sleep(15 * time.Second)
	must(b, late.Start())
	p.measure(b, "first-task", func() { p.awaitFile("web-1", "runs") })
	must(b, cmd.Wait())
}

// BenchmarkPlanLines goes through a fleet's ordinary changes, and reports how many lines each plan prints.
func BenchmarkPlanLines(b *testing.B) {
	p := newProject(b)
	for i := range 40 {
		p.addHost(fmt.Sprint("web-", 10+i), lab.Options{})
	}
	p.write("site.yml", "- hosts: all\n  gather_facts: false\n  roles: [app]\n")
	const tasks = "roles/app/tasks/main.yml"
	p.write(tasks, "- {name: Check, raw: 'test ! -e \"$LAB_DIR/broken\"'}\n- "+recordRun+"\n")
	p.config(`
resource "ansible_run" "site" {
  playbook       = "site.yml"
  hosts          = { for name, host in local.hosts : name => { address = host.address, port = host.port, groups = ["web"] } }
  record_results = "failed"
  rerun_hosts    = "changed"
  on_unreachable = "continue"
  ssh {
    user         = local.user
    private_key  = local.key
    wait_timeout = "0s"
  }
}`)
	plan := func(name, reason string) {
		out := brief(p.contains(p.planChanges(), reason))
		b.ReportMetric(float64(strings.Count(strings.TrimSpace(out), "\n")+1), name+"-lines")
		b.ReportMetric(0, "ns/op")
		if testing.Verbose() {
			fmt.Println(out)
		}
	}
	p.apply()

	p.write(tasks, p.read(tasks)+"# edited\n")
	plan("edited-role", "changed file "+tasks)
	p.applyPlan()

	added := p.addHost("web-1", lab.Options{})
	p.write(added.Dir+"/broken", "")
	plan("new-host", "added host web-1")
	p.applyFails("Playbook failed on 1 of 1 host")
	p.remove(added.Dir + "/broken")
	plan("repair", "On 1 of 41 hosts: web-1")
	p.applyPlan()
	p.wantRunCount("web-1", 1)

	must(b, p.hosts["web-20"].Stop())
	p.write(tasks, p.read(tasks)+"# edited\n")
	p.contains(p.apply(), "Some hosts could not be reached")
	plan("dead-host", "On 1 of 41 hosts: web-20")
	must(b, p.hosts["web-20"].Start())
	p.applyPlan()
	p.wantRunCount("web-20", 3)
	p.planEmpty()
}
