variable "web" {
  description = "The web hosts, by name."
  type        = map(object({ address = string, port = optional(number) }))
}

variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "ssh_private_key" {
  description = "That user's private key. Being ephemeral, it is in neither the saved plan nor the state."
  type        = string
  sensitive   = true
  ephemeral   = true
}
