// Package acceptance tests the provider as users run it: the real CLI, the built binary, Ansible and sshd.
//
// Ansible comes from PATH, and so does terraform unless TF_ACC_TERRAFORM_PATH names another CLI.
// Files with the build tag root need root, for accounts and network namespaces.
package acceptance

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

const source = "registry.terraform.io/terraformprovideransible/ansible"

var (
	cli            = cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform")
	providerBinary string
	cliConfig      string
	// cacheHome is shared by all projects, as a user's is.
	cacheHome string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "acceptance-")
	if err != nil {
		log.Fatal(err)
	}
	if err = setUp(dir); err == nil {
		m.Run()
	}
	if err = cmp.Or(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func setUp(dir string) error {
	for _, tool := range []string{cli, "ansible-playbook", "ssh"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w: run the tests with `make test`, which installs it", err)
		}
	}
	providerBinary, cliConfig = filepath.Join(dir, "terraform-provider-ansible"), filepath.Join(dir, "cli.tfrc")
	cacheHome = filepath.Join(dir, "cache")
	build := []string{"build", "-ldflags=-s -w", "-o", providerBinary}
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build = append(build, "-race")
	}
	if out, err := exec.Command("go", append(build, "../../..")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	// Some tests run it as another user.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(cliConfig, fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n",
		source, dir), 0o644)
}

var (
	moreTrials = flag.Int("trials", 1, "how many times their usual number of playbooks to generate")
)

// trials returns how many playbooks a test generates.
func trials(usual int) int { return usual * *moreTrials }
