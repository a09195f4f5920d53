variable "name" {
  description = "The name of the site and of its directory."
  type        = string
}

variable "title" {
  description = "The title of its page."
  type        = string
}

variable "hosts" {
  description = "The hosts to publish it on, by name, as in the hosts argument of ansible_run."
  type        = any
}

variable "base_dir" {
  description = "A directory that the user can write on every host. Each host gets a directory of its name in it."
  type        = string
}
