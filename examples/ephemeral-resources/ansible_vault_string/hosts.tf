locals {
  web = {
    for name, host in var.web : name => { address = host.address, port = host.port, groups = ["web"] }
  }
}
