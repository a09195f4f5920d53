variable "web" {
  description = "The web hosts, by name. They stand in for the machines that this configuration would create."
  type        = map(object({ address = string, port = optional(number) }))
}

variable "http_port" {
  description = "The port that the load balancer sends traffic to."
  type        = number
  default     = 8080
}
