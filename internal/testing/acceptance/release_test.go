//go:build release && container

package acceptance

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// releaseZip returns the zip for this machine that `make snapshot` has built.
func releaseZip(t *testing.T) string {
	t.Helper()
	zips, _ := filepath.Glob("../../../dist/terraform-provider-ansible_*_linux_" + runtime.GOARCH + ".zip")
	if len(zips) != 1 {
		t.Fatalf("dist/ has the zips %q: run this test with `make test-release`", zips)
	}
	return zips[0]
}

// installFromZip runs the README's commands beside a copy of the zip.
func installFromZip(t *testing.T, p *project) {
	content, err := os.ReadFile(releaseZip(t))
	must(t, err)
	p.write(filepath.Base(releaseZip(t)), string(content))
	readme, err := os.ReadFile("../../../README.md")
	must(t, err)
	commands := regexp.MustCompile("```shell\n([^`]*\\.zip[^`]*)```").FindSubmatch(readme)
	if commands == nil {
		t.Fatal("the README has no commands that install a zip")
	}
	p.exec("sh", "-ec", strings.ReplaceAll(string(commands[1]), "amd64", runtime.GOARCH))
	p.remove(filepath.Base(releaseZip(t)))
}

// installFromGit builds the last commit in a clone, which is gone before the provider runs.
func installFromGit(t *testing.T, p *project) {
	checkout, err := filepath.Abs("../../..")
	must(t, err)
	clone := filepath.Join(p.home, "clone")
	p.exec("git", "-c", "safe.directory=*", "clone", "--quiet", "--depth=1", "file://"+checkout, clone)
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	p.exec("env", "GOCACHE="+build, "GOMODCACHE="+modules, "GOPROXY=off", "make", "-C", clone, "install")
	p.remove(clone)
}

func TestAccRelease_installedProviderRunsAPlaybook(t *testing.T) {
	for name, install := range map[string]func(*testing.T, *project){"zip": installFromZip, "git": installFromGit} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "web-1")
			// There is no CLI configuration, and init must find the provider without a registry.
			registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				t.Errorf("something asked the network for %s", r.Host)
				http.Error(w, "no network", http.StatusForbidden)
			}))
			t.Cleanup(registry.Close)
			p.env = append(p.env, "TF_CLI_CONFIG_FILE=", "TF_DISABLE_PLUGIN_TLS=", "HTTPS_PROXY="+registry.URL)
			install(t, p)
			p.write("versions.tf", strings.Replace(p.read("versions.tf"), "registry.terraform.io/", "", 1))
			p.write("site.yml", play(`{shell: 'echo {{ note }} >> "$LAB_DIR/runs"'}`))

			var notes []string
			applyWithEach := func(where string) {
				for _, program := range []string{"terraform", "tofu"} {
					for _, name := range []string{".terraform", ".terraform.lock.hcl", "terraform.tfstate"} {
						p.remove(name)
					}
					notes = append(notes, program+"-"+where)
					p.site(`extra_vars = { note = "` + notes[len(notes)-1] + `" }`)
					p.exec(program, "init", "-no-color")
					p.exec(program, "apply", "-no-color", "-auto-approve")
					p.exec(program, "plan", "-no-color", "-detailed-exitcode")
					p.wantRuns("web-1", notes...)
				}
			}
			applyWithEach("locally")
			p.write("provider.tf", p.withoutAnsible("uv").provider())
			applyWithEach("ansible_version")
			p.remove("provider.tf")
			p.withOnly(podman)
			p.useContainer()
			applyWithEach("container")
		})
	}
}

func TestAccRelease_zipCarriesTheControllersForContainers(t *testing.T) {
	files, err := zip.OpenReader(releaseZip(t))
	must(t, err)
	defer files.Close()
	for _, name := range []string{"ansible-controller-linux-amd64", "ansible-controller-linux-arm64"} {
		if info, err := fs.Stat(files, name); err != nil || info.Mode()&0o111 != 0o111 {
			t.Errorf("the zip has no program %s: %v", name, err)
		}
	}
}
