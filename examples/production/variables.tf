variable "machines" {
  description = "Debian machines that root can log in to, by name. Each has the role database, web or balancer."
  type = map(object({
    role        = string
    address     = string
    port        = optional(number, 22)
    instance_id = string
  }))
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

variable "ssh_private_key_file" {
  description = "The key to log in with: as root at first, and then as the deploy user."
  type        = string
}
