# It runs during every plan, in check mode.
data "ansible_run" "facts" {
  hosts = local.web

  playbook_content = <<-YAML
    - hosts: web
      tasks:
        - ansible.builtin.set_stats:
            per_host: true
            data:
              home: "{{ ansible_facts.env.HOME }}"
              system: "{{ ansible_facts.system }}"
  YAML
}

output "facts" {
  value = data.ansible_run.facts.host_outputs
}
