# The names and files here are the ones that the Terraform and OpenTofu registries look for.
version: 2
project_name: terraform-provider-ansible

before:
  hooks: [make controllers]

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    # The program for Windows only tells the user to work in WSL. `make snapshot PLATFORMS=...` replaces the next line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      # A container runs Linux, and perhaps on another architecture than the provider.
      - src: bin/ansible-controller-linux-*
        strip_parent: true
        info: { mode: 0755 }

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  extra_files: *manifest

# No "-SNAPSHOT": init passes over a prerelease unless a configuration asks for that very version.
snapshot:
  version_template: '{{ if eq .Version "0.0.0" }}0.3.0{{ else }}{{ .Version }}{{ end }}'
