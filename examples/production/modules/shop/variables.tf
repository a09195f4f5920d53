variable "machines" {
  description = "Debian machines that root can log in to, by name. Each has the role database, web or balancer."
  type = map(object({
    role        = string
    address     = string
    port        = optional(number, 22)
    instance_id = string
  }))

  validation {
    condition     = alltrue([for role in ["database", "balancer"] : length([for m in var.machines : m if m.role == role]) == 1])
    error_message = "Give exactly one database and one balancer."
  }
}

variable "release" {
  description = "The release that the web hosts serve."
  type        = string
}

variable "database_password" {
  description = "The password with which the web hosts log in to the database."
  type        = string
  sensitive   = true
}

variable "deploy_keys" {
  description = "The public keys that may log in as the deploy user."
  type        = list(string)
}
