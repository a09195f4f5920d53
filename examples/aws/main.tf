terraform {
  required_providers {
    ansible = { source = "registry.terraform.io/terraformprovideransible/ansible" }
    aws     = { source = "hashicorp/aws" }
    tls     = { source = "hashicorp/tls" }
  }
}

variable "ami" {
  description = "An Ubuntu image in your region."
  type        = string
}

variable "security_group_id" {
  description = "A group of the default VPC that lets this machine in on port 22."
  type        = string
}

resource "tls_private_key" "deploy" {
  algorithm = "ED25519"
}

resource "aws_key_pair" "deploy" {
  public_key = tls_private_key.deploy.public_key_openssh
}

resource "aws_instance" "web" {
  for_each = toset(["web-1", "web-2"])

  ami                    = var.ami
  instance_type          = "t3.micro"
  key_name               = aws_key_pair.deploy.key_name
  vpc_security_group_ids = [var.security_group_id]
}

resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  become   = true

  hosts = {
    for name, vm in aws_instance.web : name => { address = vm.public_ip, instance_id = vm.id, groups = ["web"] }
  }

  ssh {
    user        = "ubuntu"
    private_key = tls_private_key.deploy.private_key_openssh
  }
}
