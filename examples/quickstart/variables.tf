variable "db" {
  description = "The database host."
  type        = object({ address = string, port = optional(number) })
}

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

variable "base_dir" {
  description = "A directory that the user can write on every host. Each host gets a directory of its name in it."
  type        = string
}
