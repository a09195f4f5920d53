resource "ansible_run" "this" {
  name       = var.name
  playbook   = "${path.module}/publish.yml"
  hosts      = var.hosts
  extra_vars = { site = { name = var.name, title = var.title }, base_dir = var.base_dir }

  on_destroy {
    playbook = "${path.module}/remove.yml"
  }
}

output "pages" {
  description = "The path of the page, by host."
  value       = { for host, values in ansible_run.this.host_outputs : host => values.page }
}
