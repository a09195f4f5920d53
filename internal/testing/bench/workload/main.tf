terraform {
  required_providers {
    ansible = { source = "terraformprovideransible/ansible" }
  }
}

variable "playbook" { type = string }
variable "hosts" { type = list(object({ name = string, address = string, port = number, group = string })) }
variable "user" { type = string }
variable "key_file" { type = string }
variable "become" { type = bool }
variable "bench_dir" { type = string }
variable "python" { type = string }
variable "rerun_hosts" {
  type    = string
  default = null
}

resource "ansible_run" "bench" {
  playbook    = var.playbook
  become      = var.become
  rerun_hosts = var.rerun_hosts
  extra_vars  = { bench_dir = var.bench_dir, ansible_python_interpreter = var.python }

  dynamic "host" {
    for_each = var.hosts
    content {
      name    = host.value.name
      address = host.value.address
      port    = host.value.port
      groups  = [host.value.group]
    }
  }

  ssh {
    user             = var.user
    private_key_file = var.key_file
  }
}
