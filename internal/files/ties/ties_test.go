package ties

import (
	"fmt"
	"strings"
	"testing"
)

func TestIn(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"main.yml", "- name: Add the user to groups.sudo # {{ hostvars }}\n  user: {groups: '{{ item.groups }}'}", ""},
		{"main.yml", "- debug: {msg: '{{ hostvars[ inventory_hostname ].a }} {{ group_names }}'}\n  run_once: No", ""},
		{"main.yml", "- {ping: , delegate_to: localhost}\n- {ping: , delegate_to: '{{ inventory_hostname }}'}", ""},
		{"main.yml", "- ping:\r\n  when:\r\n    - inventory_hostname in groups['db']", "groups:3 inventory"},
		{"main.yml", "- ping:\n  run_once: '{{ once }}'", "run_once:2 together"},
		{"main.yml", "- {ping: , delegate_to: lb}", "delegate_to:1 together lb"},
		{"main.yml", "- {ping: , delegate_to: '{{ balancer }}'}", "delegate_to:1 together all {{ balancer }}"},
		{"main.yml", "- ansible.builtin.add_host: {name: a}", "add_host:1 together all"},
		{"site.yml", "- hosts: web[1:]", "a host's place in its group:1 inventory"},
		{"group_vars/all", "peers: \"{{ names | map('extract', hostvars) }}\"", "hostvars:1 together all"},
		{"hosts.j2", "first\n{% for host in\n groups.web %}", "groups:2 inventory"},
		{"files/app.yml", "peers: {{ ansible_play_hosts }}", "ansible_play_hosts:1 together"},
		{
			"a.j2", "{{ ansible_play_hosts | length }} {{ ansible_play_batch | join(',') }}",
			"ansible_play_hosts:1 together; ansible_play_batch:1 together",
		},
		{"a.j2", "{{ ansible_play_hosts_all[0] }}", "ansible_play_hosts_all:1 together picks"},
		{"a.j2", "{{ play_hosts | sort(reverse=true) | first }}", "play_hosts:1 together picks"},
		{"a.j2", "{{ (ansible_play_hosts | sort).0 }}", "ansible_play_hosts:1 together picks"},
		{"a.j2", "{{ ansible_play_batch.index(inventory_hostname) }}", "ansible_play_batch:1 together picks"},
		{"lookup_plugins/peers.py", "groups = 1\nvariables['hostvars']", "hostvars:2 together all"},
		{"image.bin", "\x00{{ hostvars }}", ""},
	} {
		var got []string
		for _, tie := range In(c.file, []byte(c.content)) {
			words := []string{fmt.Sprintf("%s:%d %s", tie.Name, tie.Line, tie.Reach)}
			if tie.BindsAll {
				words = append(words, "all")
			}
			if tie.PicksAHost {
				words = append(words, "picks")
			}
			got = append(got, strings.TrimSpace(strings.Join(append(words, tie.Delegate), " ")))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s with %q has %q, want %q", c.file, c.content, got, c.want)
		}
	}
}
