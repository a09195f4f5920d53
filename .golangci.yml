version: "2"

run:
  build-tags: [root, machine, container]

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
            - "!**/internal/acceptance/**"
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: only internal/provider knows Terraform; everything else is plain Go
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
