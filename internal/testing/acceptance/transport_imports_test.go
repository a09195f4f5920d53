package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

const tokenFilter = `import random
GENERATOR = random.Random()
class FilterModule:
    def filters(self):
        return {"token": lambda bits: str(GENERATOR.getrandbits(bits))}
`

func TestAccTransport_pluginsAreImportedForEachHost(t *testing.T) {
	p := newProject(t, "a", "b", "c")
	p.write("filter_plugins/token.py", tokenFilter)
	p.write("collections/ansible_collections/lab/demo/plugins/filter/token.py", tokenFilter)
	p.write("site.yml", play(
		`{ping: }`,
		`{shell: 'echo {{ 64 | token }} > "$LAB_DIR/own"'}`,
		`{shell: 'echo {{ 64 | lab.demo.token }} > "$LAB_DIR/collection"'}`,
	))
	p.site("")
	p.apply()
	tokens := map[string]bool{}
	for _, host := range p.hosts {
		tokens[onHost(host, "own")], tokens[onHost(host, "collection")] = true, true
	}
	if len(tokens) != 6 {
		t.Errorf("hosts got the same token: %v", tokens)
	}
}

func TestAccTransport_libraryThatATaskInstallsIsFound(t *testing.T) {
	p := newProject(t, "a", "b")
	p.write("filter_plugins/late.py", `try:
    import installed_late
except ImportError:
    installed_late = None
class FilterModule:
    def filters(self):
        return {"late": lambda _: installed_late is not None}
`)
	p.write(p.home+"/lib/other.py", "")
	p.env = []string{"PYTHONPATH=" + p.home + "/lib"}
	p.write("site.yml", play(
		`{assert: {that: not (0 | late)}}`,
		fmt.Sprintf(`{command: touch %s/lib/installed_late.py}`, p.home),
		`{assert: {that: 0 | late}}`,
	))
	p.site("")
	p.apply()
}

// loadedFilter lists the provider's modules that are there for speed.
const loadedFilter = `import sys
class FilterModule:
    def filters(self):
        return {"loaded": lambda _: sorted({name.split(".")[1] for name in sys.modules if name.startswith(
            ("terraform_ansible.speed.", "terraform_ansible.transport."))})}
`

func TestAccTransport_stockLoadsNothingThatIsForSpeed(t *testing.T) {
	p := newProject(t, "a")
	p.write("filter_plugins/loaded.py", loadedFilter)
	p.write("site.yml", play(`{ping: }`, `{assert: {that: "0 | loaded == []"}}`))
	p.write("provider.tf", `provider "ansible" { transport = "stock" }`)
	p.site("")
	p.apply()
	p.lacks(p.logs(), "transport:")
}

func TestAccTransport_staysOnForAnUnknownRelease(t *testing.T) {
	p := newProject(t, "a", "b")
	if !p.ansibleIsAtLeast("2.19") {
		return // It could not pass for a later one.
	}
	p.write(p.home+"/lib/sitecustomize.py", "import ansible.release\nansible.release.__version__ = '2.99.0'\n")
	p.write("filter_plugins/loaded.py", loadedFilter)
	p.write("site.yml", play(`{ping: }`, `{assert: {that: "0 | loaded == ['transport']"}}`))
	p.site(fmt.Sprintf(`environment = { PYTHONPATH = "%s/lib" }`, p.home))
	p.apply()
	p.contains(p.logs(), "the patches for speed are off: ansible-core 2.99.0", "transport: 2 modules ran fast")
}

func TestAccTransport_manyHostsThatDelegateWaitTheirTurn(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"auto", "stock"} {
		t.Run(transport, func(t *testing.T) {
			p := newProject(t)
			p.addHost("registry", lab.Options{Config: []string{"MaxStartups 10:30:100", "MaxSessions 10"}})
			// Each task notes how many are at work, itself included.
			count := `cd "$LAB_DIR"; touch at-work-$$; sleep 0.3; ls at-work-* | wc -l >> counts; rm at-work-$$`
			p.write("site.yml", plays(fmt.Sprintf(`hosts: "all:!registry", tasks: [{%s: '%s', delegate_to: registry}]`,
				map[string]string{"auto": "shell", "stock": "raw"}[transport], count)))
			p.write("provider.tf", fmt.Sprintf(`provider "ansible" { transport = %q }`, transport))
			p.site("forks = 30\n  hosts = { for n in range(30) : \"h${n}\" => {} }")
			p.apply()
			counts := strings.Fields(onHost(p.hosts["registry"], "counts"))
			if len(counts) != 30 || slices.ContainsFunc(counts, func(n string) bool { return len(n) > 1 || n > "5" }) {
				t.Errorf("want 30 tasks, at most 5 at once; got %v", counts)
			}
		})
	}
}
