package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// eachRelease runs a test in a copy of each release's folder: its configuration, its state and its schema.
func eachRelease(t *testing.T, test func(p *project)) {
	releases, _ := filepath.Glob("testdata/release-*")
	if len(releases) == 0 {
		t.Fatal("no release in testdata")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			p := newProject(t)
			p.copyIn(release)
			test(p)
		})
	}
}

func TestAccPromise_stateOfEveryReleasePlansEmptyAndKeepsItsMemory(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(p *project) {
		p.planEmpty()
		p.checkState(p.has(site, "outputs", `{"version":"1.2"}`),
			p.has(site, "sensitive_outputs", `{"secret":"not-a-real-one"}`))
		p.editReruns("roles/web/templates/unread.j2", "motd", "conf.d/new", "watched.txt", "inventory/hosts")
	})
}

// machinePath matches a JSON string that is an absolute path, or one in a home directory.
var machinePath = regexp.MustCompile(`"~?/[^"]+"`)

func TestFixtures_holdNoPathOfTheMachineThatMadeThem(t *testing.T) {
	states, _ := filepath.Glob("testdata/release-*/terraform.tfstate")
	for _, file := range append(states, "testdata/compat/state.json", "testdata/compat/typed/terraform.tfstate") {
		content, err := os.ReadFile(file)
		must(t, err)
		text := string(content) + strings.Join(privateStates(t, string(content)), "")
		if found := machinePath.FindAllString(text, -1); found != nil {
			t.Errorf("%s holds %v", file, found)
		}
	}
}

func TestAccPromise_schemaLosesNothing(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(p *project) {
		cmd, out := p.command(cli, "providers", "schema", "-json")
		cmd.Stdout = nil
		now, err := cmd.Output()
		if err != nil {
			p.t.Fatal(err, out)
		}
		for _, loss := range losses("", decodeJSON(p.t, p.read("schema.json")), decodeJSON(p.t, string(now))) {
			p.t.Error(loss)
		}
	})
}

// losses lists what a released schema has and today's lacks, and any attribute that has become required.
func losses(place string, released, now any) []string {
	before, isObject := released.(map[string]any)
	after, _ := now.(map[string]any)
	if !isObject || after == nil {
		if !reflect.DeepEqual(released, now) {
			return []string{fmt.Sprintf("%s was %v, and is %v", place, released, now)}
		}
		return nil
	}
	var lost []string
	for name, value := range before {
		lost = append(lost, losses(place+"/"+name, value, after[name])...)
	}
	for name, value := range after {
		if attribute, _ := value.(map[string]any); before[name] == nil && attribute["required"] == true {
			lost = append(lost, place+"/"+name+" is new and required")
		}
	}
	return lost
}
