version: "2"

run:
  build-tags: [root, machine, container, release]

linters:
  default: standard
  enable: [depguard]
  settings:
    depguard:
      rules:
        terraform-stays-at-the-edge:
          files:
            - $all
            - "!**/internal/provider/**"
            - "!**/internal/testing/acceptance/**"
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: only internal/provider knows Terraform; everything else is plain Go
        provider-is-on-top:
          files:
            - "$all"
            - "!**/main.go"
            - "!**/internal/provider/**"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/provider, desc: only main imports it}
        converge-is-above-the-runner:
          files:
            - "$all"
            - "!**/internal/provider/**"
            - "!**/internal/converge/**"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/converge, desc: only provider imports it}
        runner-is-above-what-it-uses:
          files:
            - "$all"
            - "!**/internal/provider/**"
            - "!**/internal/converge/**"
            - "!**/internal/runner/**"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner, desc: only provider and converge import it}
        provider-side-never-touches-ansibles-machine:
          files:
            - "**/internal/converge/**"
            - "**/internal/runner/**"
            - "**/internal/runner/report/**"
            - "**/internal/stored/fingerprint/**"
            - "**/internal/files/track/**"
            - "**/internal/inventory/**"
            - "!$test"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible, desc: it is behind the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller, desc: it is behind the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe, desc: it is behind the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/sshaccess, desc: it is behind the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/transport, desc: it is behind the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket, desc: it is behind the stream}
            - {pkg: os/exec, desc: it is behind the stream}
            - {pkg: net$, desc: it is behind the stream}
        controller-side-knows-only-the-job:
          files:
            - "**/internal/controller/**"
            - "**/internal/controller/ansible/**"
            - "**/internal/files/observe/**"
            - "**/internal/controller/sshaccess/**"
            - "**/internal/controller/transport/**"
            - "!$test"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch, desc: it is on the other side of the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report, desc: it is on the other side of the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory, desc: it is on the other side of the stream}
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli, desc: it is on the other side of the stream}
        job-is-plain-data:
          files:
            - "**/internal/job/**"
          deny:
            - {pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/, desc: both sides import job}
    staticcheck:
      # Errors are sentences for users, and many start with "Ansible".
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
