variable "name" {
  description = "The site's name, which is also its folder's."
  type        = string
}

variable "title" {
  description = "The title of its page."
  type        = string
}

variable "hosts" {
  description = "The ansible_host resources to publish it on: one, a list or a map."
  type        = any
}

variable "base_dir" {
  description = "A folder that the user can write on every host. Each host gets a folder of its name in it."
  type        = string
}
