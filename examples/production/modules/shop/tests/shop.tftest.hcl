# With a mock provider, this needs no hosts and no Ansible. Run `terraform test` in the module's directory.
mock_provider "ansible" {
  mock_resource "ansible_run" {
    defaults = {
      sensitive_outputs = { api_token = "a-token" }
    }
  }
}

variables {
  machines = {
    db    = { role = "database", address = "192.0.2.1", instance_id = "i-1" }
    lb    = { role = "balancer", address = "192.0.2.2", instance_id = "i-2" }
    web-1 = { role = "web", address = "192.0.2.3", instance_id = "i-3" }
  }
  release           = "1.0"
  database_password = "not-a-real-one"
  deploy_keys       = []
}

run "passes_the_machines_on_and_returns_the_token" {
  assert {
    condition     = ansible_run.site.hosts["web-1"].groups == ["web"]
    error_message = "A machine's role is not its group."
  }

  assert {
    condition     = ansible_run.site.output_files.api_token.host == "db"
    error_message = "The token is not read from the database host."
  }

  assert {
    condition     = output.api_token == "a-token" && output.url == "http://192.0.2.2:8000/"
    error_message = "The outputs are wrong."
  }
}

run "refuses_a_shop_without_a_balancer" {
  command = plan

  variables {
    machines = { db = { role = "database", address = "192.0.2.1", instance_id = "i-1" } }
  }

  expect_failures = [var.machines]
}
