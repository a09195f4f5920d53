variable "web" {
  description = "The web hosts, by name."
  type        = map(object({ address = string, port = optional(number) }))
}

variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "ssh_private_key" {
  description = "The content of that user's private key."
  type        = string
  ephemeral   = true
}

variable "api_token" {
  description = "A secret that the hosts need."
  type        = string
  ephemeral   = true
}
