variable "web" {
  description = "The web hosts, by name."
  type        = map(object({ address = string, port = optional(number) }))
}

variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "ssh_private_key_file" {
  description = "The path of that user's private key."
  type        = string
}
