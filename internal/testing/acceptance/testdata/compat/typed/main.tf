resource "ansible_group" "web" {
  name      = "web"
  variables = { http_port = 8080 }
}

resource "ansible_host" "web1" {
  name      = "web1"
  groups    = [ansible_group.web.name]
  variables = { ansible_connection = "local", ports = [80, 443], tls = { on = true } }
}

resource "ansible_playbook" "site" {
  name       = ansible_host.web1.name
  playbook   = "playbook.yml"
  replayable = false
}
