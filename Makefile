SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
# Targets share .tools/ and all of the machine's cores.
.NOTPARALLEL:

export PATH := $(CURDIR)/.tools/bin:$(PATH):/usr/sbin:/sbin
export CHECKPOINT_DISABLE := 1

VERSION ?= $(patsubst v%,%,$(shell git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null || echo 0.3.0))
PROVIDER := bin/terraform-provider-ansible
AS_ROOT := $(filter 0,$(shell id -u))

# More tests than cores, since several mostly sleep.
PARALLEL ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 4)))
GO_TEST := go test $(if $(AS_ROOT),-tags root) -timeout 60m
# Go's cache knows nothing of the binary and the tools that these tests run.
ACCEPTANCE := $(GO_TEST) ./internal/testing/acceptance -count 1 -parallel $(PARALLEL) $(if $(filter 1,$(RACE)),-race)
IN_CONTAINERS := go test -tags root,container -timeout 30m ./internal/testing/acceptance -count 1 -parallel $(PARALLEL)
CORE_TESTS := '^TestAccCore|^TestAccTransport'
WITH_ANSIBLE = PATH="$(CURDIR)/.tools/ansible-$(1):$$PATH"
FUZZTIME ?= 1m
DOCS := go tool tfplugindocs generate --provider-name ansible

.PHONY: help demo build controllers install tools test test-unit test-python test-acceptance test-steps fuzz test-compat test-versions test-machine test-container test-kubernetes test-release lint docs docs-check bench snapshot clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile

demo: build ## Configure three real SSH hosts on loopback, then clean up
	@go build -o bin/demo ./internal/testing/demo
	@cli=$$(scripts/tools cli ansible lab); exec bin/demo -cli "$$cli" -provider $(PROVIDER) -example examples/quickstart

build: $(if $(filter Darwin,$(shell uname)),controllers) ## Build the provider into bin/
	go build -ldflags '-X main.version=$(VERSION)' -o $(PROVIDER) .

controllers: ## Build the controllers for Linux containers into bin/; a provider on Linux needs none for its own architecture
	for arch in amd64 arm64; do \
	  CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -ldflags '-s -w' -o bin/ansible-controller-linux-$$arch ./cmd/ansible-controller; \
	done

install: build $(if $(wildcard bin/ansible-controller-linux-*),controllers) ## Put the provider where terraform init and tofu init find it
	@scripts/install $(PROVIDER) $(VERSION)

tools: ## Install the tools that the demo and the tests lack
	@scripts/tools terraform collections lab tests newest-sshd wrappers

test: test-unit test-python test-steps test-acceptance ## Run the unit and acceptance tests

test-unit: tools ## Run the unit tests, with the race detector (ARGS go to go test)
	GORACE=atexit_sleep_ms=0 $(GO_TEST) -race -p $(PARALLEL) $$(go list ./... | grep -v /internal/testing/acceptance) $(ARGS)

test-python: tools ## Run the Python unit tests, with the Python that Ansible runs on
	@scripts/test-python $(ARGS)

test-steps: tools ## Take each resource through its life with terraform-plugin-testing
	$(GO_TEST) ./internal/testing/acceptance/steps -count 1 -parallel $(PARALLEL) $(ARGS)

test-acceptance: tools ## Run real Terraform, Ansible and sshd (RACE=1, ARGS='-run Example')
	$(if $(AS_ROOT),,@echo "Left out, as they need root:" $$(grep -rl --include '*_test.go' '^//go:build root' internal))
	$(ACCEPTANCE) $(ARGS)

fuzz: tools ## Run each fuzz target for FUZZTIME, and the Python's parsers on more input
	grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' internal | while IFS=: read -r file target; do \
	  go test "./$${file%/*}" -run '^$$' -fuzz "^$${target#func }$$" -fuzztime $(FUZZTIME) </dev/null; \
	done
	TEST_ROUNDS=100000 scripts/test-python -p test_generated.py

test-compat: tools ## Run the core and transport tests on OpenTofu and the oldest ansible-core, behind links, with the race detector
	@scripts/tools tofu ansible-oldest
	TF_ACC_TERRAFORM_PATH=tofu $(call WITH_ANSIBLE,oldest) $(ACCEPTANCE) -race -run $(CORE_TESTS) -links $(ARGS)

# The core tests of the first of these releases are in test-container.
test-versions: tools ## Run the Python, core and transport tests on the other releases in internal/controller/ansible/versions.go
	@scripts/tools ansible-templating ansible-newest
	$(call WITH_ANSIBLE,templating) scripts/test-python
	$(call WITH_ANSIBLE,templating) $(ACCEPTANCE) -run '^TestAccTransport' $(ARGS)
	$(call WITH_ANSIBLE,newest) scripts/test-python
	$(call WITH_ANSIBLE,newest) $(ACCEPTANCE) -run $(CORE_TESTS) $(ARGS)

test-machine: tools ## Run the tests that need a whole Debian host, as root
	@scripts/tools rootfs
	go test -tags root,machine -timeout 30m ./internal/testing/acceptance -count 1 -parallel $(PARALLEL) -run '^TestAccMachine' $(ARGS)

# Some tests compare with a local run, so that has the image's release of Ansible.
test-container: tools ## Run the core tests and the container's own in rootless podman, as root
	@scripts/tools podman image ansible-templating
	$(call WITH_ANSIBLE,templating) $(IN_CONTAINERS) -run '^TestAccCore|^TestAccContainer' $(ARGS)

test-kubernetes: tools ## Run the tests of pods against a real API server, as root
	@scripts/tools podman image kubernetes
	$(IN_CONTAINERS) -run '^TestAccKubernetes' $(ARGS)

test-release: tools ## Build this machine's zip, and run the provider as installed from it and from a clone, as root
	@scripts/tools tofu podman image
	$(MAKE) snapshot PLATFORMS=linux_$$(go env GOARCH)
	go test -tags root,container,release -timeout 30m ./internal/testing/acceptance -count 1 -run '^TestAccRelease' $(ARGS)

lint: ## Check the Go, the Python, the workflows and the examples' format
	@scripts/tools terraform linters
	golangci-lint run
	ruff check
	mypy
	actionlint
	terraform fmt -check -diff -recursive examples

# An older Terraform would silently leave out the actions.
docs: ## Generate docs/ from the schema, templates/ and examples/
	@scripts/tools terraform
	$(DOCS) >/dev/null

docs-check: ## Fail if docs/ is stale
	@scripts/tools terraform
	@rm -rf .tools/docs && mkdir -p .tools && cp -R docs .tools/docs
	$(DOCS) --rendered-website-dir .tools/docs >/dev/null
	@diff -ru docs .tools/docs || { echo "docs/ is stale: run make docs" >&2; exit 1; }

bench: ## Time the provider beside ansible-playbook (ARGS=-help)
	@scripts/tools terraform ansible lab tests
	go run ./internal/testing/bench $(ARGS)

snapshot: ## Build the release's zips into dist/, unsigned (PLATFORMS=linux_amd64 builds one)
	@scripts/tools goreleaser
	sed '$(if $(PLATFORMS),s/targets: .*/targets: [$(PLATFORMS)]/)' .goreleaser.yml | goreleaser release --config - --snapshot --clean --skip sign

clean: ## Remove what was built, and the installed tools
	rm -rf bin dist .tools
