output "url" {
  description = "Where the shop is served."
  value       = "http://${one([for machine in var.machines : machine.address if machine.role == "balancer"])}:8000/"
}

output "api_token" {
  description = "The token that the database host has made. After an import, it is null until the first run."
  value       = try(ansible_run.site.sensitive_outputs.api_token, null)
  sensitive   = true
}
