name: Newest Ansible

on:
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          # A release past NewestVersion fails the tests of the patches for speed, which is the sign to check it.
          - {name: release, package: ansible-core, tests: ^TestAccCore|^TestAccTransport}
          - {name: devel, package: "git+https://github.com/ansible/ansible@devel", tests: ^TestAccCore}
    container:
      image: golang:1.26-bookworm
      # The lab makes mount and network namespaces, and needs orphans reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update && apt-get install --yes bzip2
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Install Ansible
        env:
          PACKAGE: ${{ matrix.package }}
        run: |
          micromamba create --yes --prefix /opt/ansible --override-channels --channel conda-forge python pip
          /opt/ansible/bin/pip install "$PACKAGE"
          ln -s /opt/ansible/bin/ansible* /usr/local/bin/
          ansible-galaxy collection install --collections-path /usr/share/ansible/collections community.general ansible.posix
          ansible-playbook --version
      - name: Test
        env:
          TESTS: ${{ matrix.tests }}
        run: |
          make test-python
          make test-acceptance ARGS="-run '$TESTS'"
