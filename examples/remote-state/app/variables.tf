variable "ssh_user" {
  description = "The user to log in as."
  type        = string
}

variable "ssh_private_key_file" {
  description = "The path of that user's private key."
  type        = string
}
