# On demand: terraform apply -invoke=action.ansible_run.restart
action "ansible_run" "restart" {
  config {
    playbook = "${path.module}/restart.yml"
    hosts    = local.web
  }
}

# And whenever the release changes.
resource "terraform_data" "release" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.ansible_run.restart]
    }
  }
}
