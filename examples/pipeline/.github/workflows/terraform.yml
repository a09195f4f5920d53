name: Terraform

on:
  pull_request:
  schedule:
    - cron: "0 6 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TF_IN_AUTOMATION: "1"
  TF_INPUT: "0"
  TF_VAR_ssh_private_key: ${{ secrets.SSH_PRIVATE_KEY }}

# The runners have Ansible and this provider, and can reach the hosts.
# setup-terraform's wrapper would hide a run's progress lines, and the exit status of the check for drift.
jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init
      - run: terraform plan -out=tfplan
      - uses: actions/upload-artifact@v4
        with:
          name: tfplan
          path: tfplan
          retention-days: 7

  apply:
    needs: plan
    runs-on: self-hosted
    # Give this environment required reviewers. The job then waits until one has read the plan and approved.
    environment: production
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/download-artifact@v4
        with:
          name: tfplan
      - run: terraform init
      - run: terraform apply tfplan
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: logs
          path: .terraform/ansible/*.log
          include-hidden-files: true
          retention-days: 7

  drift:
    if: github.event_name == 'schedule'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init
      # The exit status is 2 if the plan is not empty, which fails the job.
      - run: TF_ANSIBLE_DRIFT=all terraform plan -detailed-exitcode
