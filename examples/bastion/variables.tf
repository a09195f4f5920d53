variable "bastion" {
  description = "The one host that this machine can reach, and its public key, as `ssh-ed25519 AAAA...`."
  type        = object({ address = string, port = optional(number), host_key = optional(string) })
}

variable "web" {
  description = "The private hosts, by name, with their addresses as the bastion sees them."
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
