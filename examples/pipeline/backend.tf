# Every job has to see the same state. Replace this with your own backend, such as "s3".
terraform {
  backend "local" {
    path = "/var/lib/terraform/site.tfstate"
  }
}
