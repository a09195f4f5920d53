resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = local.web

  extra_vars = {
    # Ansible renders this for each host: web-1.example.com.
    server_name = provider::ansible::jinja("{{ inventory_hostname }}.example.com")

    # This arrives as it is, braces and all.
    log_format = "{{.Status}}"
  }
}
