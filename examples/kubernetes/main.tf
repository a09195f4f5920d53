resource "ansible_run" "site" {
  playbook = "${path.module}/site.yml"
  hosts    = var.web
  slices   = 2

  controller {
    engine     = "kubernetes"
    image      = var.image
    kubeconfig = var.kubeconfig
    namespace  = "ansible"

    pod = {
      spec = {
        containers = [{ name = "ansible", resources = { requests = { cpu = "2", memory = "2Gi" } } }]
      }
    }
  }

  ssh {
    user             = var.ssh_user
    private_key_file = var.ssh_private_key_file
  }
}
