name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # Debian 12 has the oldest ansible-core that we support.
      image: golang:1.26-bookworm
      # The lab makes mount and network namespaces, and needs orphans reaped.
      options: --privileged --init
      # The container's root is an overlay, on which the lab's machines and podman cannot make overlays of their own.
      volumes:
        - tmp:/tmp
        - var-tmp:/var/tmp
        - podman:/var/lib/ansible-lab
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update && apt-get install --yes bzip2
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: .tools
          key: tools-${{ runner.arch }}-${{ hashFiles('scripts/tools') }}
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
            ~/.cache/golangci-lint
          key: go-${{ runner.arch }}-${{ hashFiles('**/go.sum') }}
          restore-keys: go-${{ runner.arch }}-
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test-unit test-python
      # Without root, make leaves out the tests that need it.
      - run: make test-acceptance ARGS="-run ^TestAccCore"
