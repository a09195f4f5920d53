data "ansible_inventory" "none" {}
data "ansible_inventory" "odd" {
  group { name = "z" }
  group {
    name = "e"
    vars = {}
    host { name = "bare" }
    host {
      name                   = "zero"
      ansible_port           = 0
      ansible_become         = false
      ansible_user           = ""
      ansible_ssh_pipelining = false
    }
  }
  group {
    name = "dup"
    vars = { a = "1" }
    host { name = "first" }
  }
  group {
    name = "dup"
    host {
      name         = "second"
      ansible_user = "a"
    }
    host {
      name         = "second"
      ansible_host = "b"
    }
  }
  group {
    name = "a"
    vars = { z = "<&>é\u2028", a = "{{ x }}", e = "" }
    group {
      name = "b"
      group {
        name = "c"
        vars = { k = "v" }
        host {
          name                       = "all"
          ansible_become             = true
          ansible_become_exe         = "1"
          ansible_become_flags       = "1"
          ansible_become_method      = "1"
          ansible_become_password    = "1"
          ansible_become_user        = "1"
          ansible_connection         = "1"
          ansible_host               = "1"
          ansible_password           = "1"
          ansible_port               = 1
          ansible_private_key_file   = "1"
          ansible_python_interpreter = "1"
          ansible_scp_extra_args     = "1"
          ansible_sftp_extra_args    = "1"
          ansible_shell_executable   = "1"
          ansible_shell_type         = "1"
          ansible_ssh_common_args    = "1"
          ansible_ssh_executable     = "1"
          ansible_ssh_extra_args     = "1"
          ansible_ssh_pipelining     = true
          ansible_user               = "1"
        }
      }
      group { name = "c2" }
    }
  }
}

output "none" { value = nonsensitive(data.ansible_inventory.none.json) }
output "odd" { value = nonsensitive(data.ansible_inventory.odd.json) }
