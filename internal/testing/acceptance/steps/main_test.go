// Package steps takes each resource through its life with terraform-plugin-testing, on real sshd hosts.
//
// It uses the built provider, and does not serve one in this process: the provider finds Terraform's directory and
// arguments through its own process, and keeps apart a plan and its apply by having one for each.
package steps

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "steps-")
	if err != nil {
		log.Fatal(err)
	}
	if err = install(dir); err == nil {
		m.Run()
	}
	if err = cmp.Or(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

// install builds the provider into a new home, where init finds it.
func install(home string) error {
	cli, err := exec.LookPath(cmp.Or(os.Getenv("TF_ACC_TERRAFORM_PATH"), "terraform"))
	if err != nil {
		return fmt.Errorf("%w: run the tests with `make test`, which installs it", err)
	}
	mirror := filepath.Join(home, ".terraform.d/plugins", source, "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
	binary := filepath.Join(mirror, "terraform-provider-ansible_v0.1.0")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary,
		"../../../..").CombinedOutput(); err != nil {
		return fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	return errors.Join(
		os.Setenv("HOME", home), os.Setenv("TF_ACC", "1"), os.Setenv("TF_ACC_TERRAFORM_PATH", cli),
		os.Setenv("LANG", "C.UTF-8"), os.Unsetenv("TF_CLI_CONFIG_FILE"), os.Unsetenv("XDG_CACHE_HOME"),
	)
}

const source = "registry.terraform.io/terraformprovideransible/ansible"

var provider = map[string]resource.ExternalProvider{"ansible": {Source: source}}

// site is one host, and a directory with the playbooks up.yml and down.yml, which leave a word on it.
type site struct {
	*lab.Lab
	host *lab.Host
}

func newSite(t *testing.T) site {
	t.Parallel()
	l, err := lab.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, l.Close()) })
	host, err := l.Add("web-1", lab.Options{})
	must(t, err)
	s := site{l, host}
	s.writePlaybook(t, "up.yml", "{{ word | default('up') }}")
	s.writePlaybook(t, "down.yml", "down")
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s site) writePlaybook(t *testing.T, name, word string) {
	playbook := `[{hosts: all, gather_facts: false, tasks: [{raw: "echo ` + word + ` >> $LAB_DIR/words"}]}]`
	must(t, os.WriteFile(filepath.Join(s.Dir, name), []byte(playbook), 0o644))
}

// config adds the provider's settings, and the locals dir, host, user and key_file.
func (s site) config(blocks string) string {
	return fmt.Sprintf(`
locals {
  dir      = %q
  host     = { address = %q, port = %d }
  user     = %q
  key_file = %q
}
provider "ansible" {
  progress = "off"
  ssh {
    user             = local.user
    private_key_file = local.key_file
  }
}
`, s.Dir, s.host.Address, s.host.Port, s.User, s.KeyFile) + blocks
}

// hasWords checks all that playbooks have left on the host so far.
func (s site) hasWords(want string) func(*terraform.State) error {
	return func(*terraform.State) error {
		content, _ := os.ReadFile(filepath.Join(s.host.Dir, "words"))
		if got := strings.Join(strings.Fields(string(content)), " "); got != want {
			return fmt.Errorf("the host has %q, want %q", got, want)
		}
		return nil
	}
}

func plans(action plancheck.ResourceActionType, addresses ...string) (checks resource.ConfigPlanChecks) {
	for _, address := range addresses {
		checks.PreApply = append(checks.PreApply, plancheck.ExpectResourceAction(address, action))
	}
	return checks
}

func moved(from, to string) string {
	return fmt.Sprintf("moved {\n  from = %s\n  to = %s\n}\n", from, to)
}
