package acceptance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func BenchmarkEmptyPlan(b *testing.B) {
	for _, files := range []int{1, 2000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			p := newProject(b, "web-1")
			p.write("site.yml", "- {hosts: all, gather_facts: false, roles: [web]}")
			p.write("roles/web/tasks/main.yml", "- "+recordRun)
			for i := 1; i < files; i++ {
				p.write(fmt.Sprintf("roles/web/files/%d/%d", i/50, i), fmt.Sprintf("%4096d", i))
			}
			p.site("")
			p.apply()
			var cpu []float64
			for b.Loop() {
				_, seconds := p.timed("plan", "-detailed-exitcode")
				cpu = append(cpu, seconds)
			}
			b.ReportMetric(median(cpu), "cpu-s")
		})
	}
}

// BenchmarkObserving compares runs of the benchmark's playbook on 5 hosts with and without the observer, in turns.
func BenchmarkObserving(b *testing.B) {
	p := newProject(b, "web-1", "web-2", "web-3", "web-4", "web-5")
	p.copyIn("../bench/workload")
	p.site(`triggers = timestamp()
  extra_vars = { ansible_python_interpreter = "/usr/bin/python3" }
  host_vars = { for name, host in local.hosts : name => { bench_dir = host.dir } }`)

	reads, err := filepath.Abs("../../../python/terraform_ansible/reads.py")
	must(b, err)
	p.write(p.home+
		"/reads.py", "install = playbook_started = play_started = task_started = task_ended = lambda *_: None\n")
	p.write(p.home+"/overlay.json", fmt.Sprintf(`{"Replace": {%q: %q}}`, reads, p.home+"/reads.py"))
	build := exec.Command("go", "build", "-overlay", p.home+"/overlay.json", "-o", p.home+
		"/bin/terraform-provider-ansible", "../../..")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	p.write(p.home+"/cli.tfrc", strings.Replace(p.read(cliConfig), filepath.Dir(providerBinary), p.home+"/bin", 1))

	p.apply()
	wall, cpu := map[string][]float64{}, map[string][]float64{}
	for b.Loop() {
		for name, config := range map[string]string{"with": cliConfig, "without": p.home + "/cli.tfrc"} {
			p.env = []string{"TF_CLI_CONFIG_FILE=" + config}
			wallSeconds, cpuSeconds := p.timed("apply", "-auto-approve")
			wall[name], cpu[name] = append(wall[name], wallSeconds), append(cpu[name], cpuSeconds)
		}
	}
	for unit, times := range map[string]map[string][]float64{"wall": wall, "cpu": cpu} {
		b.ReportMetric(median(times["without"]), unit+"-s-without")
		b.ReportMetric(100*(median(times["with"])/median(times["without"])-1), "%-more-"+unit)
	}
}

// timed runs the CLI, and returns the seconds that passed, and those that it and its children spent on a CPU.
func (p *project) timed(args ...string) (wall, cpu float64) {
	cmd, out := p.command(cli, args...)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		p.t.Fatal(err, out)
	}
	return time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
