output "hosts" {
  value = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }
}

output "http_port" {
  value = var.http_port
}
