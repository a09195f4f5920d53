package acceptance

import (
	"fmt"
	"slices"
	"testing"
)

// providerUsage is a program that finds the provider among its ancestors, and prints the clock ticks of CPU time that
// this one process has used, and its peak resident memory in KB.
const providerUsage = `#!/bin/sh
pid=$$
until [ "$(cut -d '' -f 1 /proc/$pid/cmdline)" = %q ]; do pid=$(awk '/^PPid/ { print $2 }' /proc/$pid/status); done
awk '{ print $14 + $15 }' /proc/$pid/stat
awk '/^VmHWM/ { print $2 }' /proc/$pid/status
`

// BenchmarkSlices measures the provider's own process, without its controllers, in an apply of 10 tasks over SSH on 8
// slices of 25 hosts.
func BenchmarkSlices(b *testing.B) {
	const hosts, tasks, ticksPerSecond = 200, 10, 100
	p := newProject(b, "0", "1", "2", "3", "4", "5", "6", "7") // 25 hosts share each sshd.
	p.script("usage", fmt.Sprintf(providerUsage, providerBinary))
	p.write("site.yml", play(slices.Repeat([]string{`{raw: "echo {{ inventory_hostname }}"}`}, tasks)...))
	p.config(fmt.Sprintf(`
resource "ansible_run" "site" {
  playbook = "site.yml"
  slices   = 8
  forks    = 3
  hosts    = { for i in range(%d) : "web-${i}" => { address = local.hosts[i %% 8].address, port = local.hosts[i %% 8].port } }
  ssh {
    user        = local.user
    private_key = local.key
  }
}
resource "ansible_run" "measure" {
  depends_on       = [ansible_run.site]
  playbook_content = "[{hosts: localhost, gather_facts: false, tasks: [{raw: ./usage > used}]}]"
}`, hosts))
	var ticks, kilobytes float64
	for b.Loop() {
		p.remove("terraform.tfstate")
		p.apply()
		_, err := fmt.Sscan(p.read("used"), &ticks, &kilobytes)
		must(b, err)
	}
	b.ReportMetric(kilobytes/1024, "provider-MB")
	b.ReportMetric(ticks*1000/ticksPerSecond/hosts, "provider-CPU-ms/host")
}
