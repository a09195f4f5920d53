version: "2"

run:
  build-tags: [root, machine, container, release]

linters:
  default: standard
  enable: [depguard, lll]
  settings:
    depguard:
      rules:
        terraform-stays-at-the-edge:
          files:
            - "$all"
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
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/provider
              desc: only main imports it
        compat-stands-beside-our-own-types:
          files:
            - "**/internal/provider/compat/**"
            - "**/internal/provider/tfvalue/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/provider$
              desc: it imports them
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/converge
              desc: the other provider's types keep no record
        converge-is-above-the-runner:
          files:
            - "$all"
            - "!**/internal/provider/**"
            - "!**/internal/converge/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/converge
              desc: only provider imports it
        runner-is-above-its-parts:
          files:
            - "$all"
            - "!**/internal/provider/**"
            - "!**/internal/converge/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner$
              desc: only provider and converge import it
        runners-parts-are-on-the-providers-side:
          files:
            - "$all"
            - "!$test"
            - "!**/internal/provider/**"
            - "!**/internal/converge/**"
            - "!**/internal/runner/**"
            - "!**/internal/testing/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/
              desc: it is on the provider's side of the stream
        replay-belongs-to-the-runner:
          files:
            - "$all"
            - "!**/internal/runner/*.go"
            - "!**/internal/runner/replay/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/replay
              desc: only runner imports it
        providers-side-never-touches-ansibles-machine:
          files:
            - "**/internal/converge/**"
            - "**/internal/runner/*.go"
            - "**/internal/runner/report/**"
            - "**/internal/files/track/**"
            - "**/internal/secret/*.go"
            - "**/internal/stored/**"
            - "!$test"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller
              desc: it is behind the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe
              desc: it is behind the stream
            - pkg: os/exec
              desc: it is behind the stream
            - pkg: net$
              desc: it is behind the stream
        launch-and-replay-know-only-ansibles-programs:
          files:
            - "**/internal/provider/**"
            - "**/internal/runner/launch/**"
            - "**/internal/runner/uv/**"
            - "**/internal/runner/replay/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller$
              desc: it is behind the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/sshaccess
              desc: it is behind the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/transport
              desc: it is behind the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/files/observe
              desc: it is behind the stream
        controllers-side-knows-only-the-job:
          files:
            - "**/internal/controller/**"
            - "**/internal/files/observe/**"
            - "**/internal/files/send/**"
            - "!$test"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory
              desc: it is on the provider's side of the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/files/track
              desc: it is on the provider's side of the stream
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/stored
              desc: it is on the provider's side of the stream
        files-know-neither-side:
          files:
            - "**/internal/files/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller
              desc: both sides import the packages for files
        job-is-plain-data:
          files:
            - "**/internal/job/*.go"
            - "**/internal/job/event/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream
              desc: it carries them
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/files
              desc: both sides import job
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory
              desc: both sides import job
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/controller
              desc: both sides import job
        testing-is-only-for-tests:
          files:
            - "$all"
            - "!$test"
            - "!**/internal/testing/**"
          deny:
            - pkg: github.com/terraformprovideransible/terraform-provider-ansible/internal/testing
              desc: it is no part of the product
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      # Errors are sentences for users, and many start with "Ansible".
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Their playbooks and configurations are raw strings, in which a line break has a meaning.
      - {path: _test\.go, linters: [lll], source: "[`\"]"}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
