package inventory

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	seed.ForRapid()
	m.Run()
}

func TestBuild_mergesAHostDeclaredTwice(t *testing.T) {
	b := NewBuilder()
	b.Host("a", Host{Name: "db", Address: "10.0.0.1", Groups: []string{"z", "all"}, Vars: Vars{"same": "x"}})
	b.Host("b", Host{Name: "web"})
	b.Host("c", Host{Name: "db", Port: 2222, Groups: []string{"a", "z"}, Vars: Vars{"same": "x"}})
	b.HostVars("d", "db", Vars{"more": nil})
	inv, err := b.Build()
	want := []Host{
		{Name: "db", Address: "10.0.0.1", Port: 2222, Groups: []string{"a", "z"}, Vars: Vars{"same": "x", "more": nil}},
		{Name: "web"},
	}
	if err != nil || !reflect.DeepEqual(inv.Hosts, want) {
		t.Errorf("hosts = %+v, %v", inv.Hosts, err)
	}
}

func TestBuild_conflictNamesBothPlacesAndNeitherValue(t *testing.T) {
	b := NewBuilder()
	b.Host("host[0]", Host{Name: "db", Password: "first-secret"})
	b.Host("host[3]", Host{Name: "db", Password: "second-secret"})
	_, err := b.Build()
	if err == nil ||
		!strings.Contains(err.Error(), `"db" has two different values for password, in host[0] and in host[3]`) ||
		strings.Contains(err.Error(), "secret") {
		t.Errorf("err = %v", err)
	}
}

func TestBuild_refusesTooManyHosts(t *testing.T) {
	b := NewBuilder()
	for i := range MaxHosts + 1 {
		b.Host("", Host{Name: fmt.Sprint("h", i)})
	}
	if _, err := b.Build(); err == nil || !strings.Contains(err.Error(), "the limit is 20000") {
		t.Errorf("err = %v", err)
	}
}

func TestChecks(t *testing.T) {
	for name, c := range map[string]struct {
		check     func(string) error
		good, bad []string
	}{
		"host": {
			CheckHostName, []string{"web.example.com", "::1", "fe80::1%eth0", "élan", "it's"},
			[]string{"", " ", "web:1", "a[0:2]", "-x", "!a", "a,b", "a b", "a\nb", "a*", "{{a}}", "::1%$(x)"},
		},
		"group": {CheckGroupName, []string{"k8s-node", "a.b", "1st"}, []string{"", "a:b", "a:children", "&a", "a\r"}},
		"address": {
			CheckAddress, []string{"10.0.0.1", "2001:db8::1", "my_host.local"},
			[]string{"", "-oX", "a b", "a\n", "[::1]", "a:22", "u@a", "a%h", "$(x)", "a/24"},
		},
		"user": {
			CheckUser, []string{"ubuntu", `DOMAIN\ann`, "ann@example.com", "machine$"},
			[]string{"", "-l", `a"b`, "a\nb", `a\`, "a;b"},
		},
	} {
		for _, text := range slices.Concat(c.good, c.bad) {
			if err := c.check(text); (err == nil) != slices.Contains(c.good, text) {
				t.Errorf("%s %q: %v", name, text, err)
			}
		}
	}
}

func TestExport_leavesCredentialsOut(t *testing.T) {
	exported, err := Inventory{
		Hosts: []Host{{
			Name: "a", User: "ann", Password: "secret", BecomePassword: "secret", PrivateKey: "secret",
			Vars: Vars{"ansible_ssh_pass": "secret"},
		}},
		GroupVars: map[string]Vars{"all": {"ansible_become_password": "secret"}},
	}.Export()
	if want := `{"all":{"hosts":{"a":{"ansible_user":"ann"}},"vars":{}}}`; err != nil || string(exported) != want {
		t.Errorf("got %s, %v", exported, err)
	}
}

var awkward = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"007", "true", "null", "{{ 1 }}", "{% x", "a\nb", "1e3", "[1]", "~", "#jinja2: x",
}))

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), awkward.AsAny(),
		rapid.Map(rapid.StringMatching(`-?[1-9][0-9]{0,24}|0\.5|-12\.25`), func(n string) any {
			return json.Number(n)
		}),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(),
			rapid.MapOfN(awkward, values(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func inventories(t *rapid.T) Inventory {
	names := func(prefix string, check func(string) error) []string {
		name := rapid.StringMatching(prefix + `[a-z0-9é.'"%_=#;-]{0,5}`).Filter(func(s string) bool {
			return check(s) == nil
		})
		return rapid.SliceOfNDistinct(name, 2, 7, rapid.ID).Draw(t, prefix)
	}
	vars := func(prefix string) Vars {
		return rapid.MapOfN(rapid.StringMatching(prefix+`[a-z]{1,3}`), values(2), 0, 3).Draw(t, "vars")
	}
	b, groups := NewBuilder(), names("g", CheckGroupName)
	for i, group := range groups {
		if i > 0 {
			b.Group("", Group{
				Name: group, Children: rapid.SliceOfN(rapid.SampledFrom(groups[:i]), 0, 2).Draw(t, "children"),
			})
		}
		b.GroupVars("", group, vars(fmt.Sprint("g", i)))
	}
	for _, host := range names("h", CheckHostName) {
		b.Host("", Host{
			Name: host, Groups: rapid.SliceOfN(rapid.SampledFrom(groups), 0, 3).Draw(t, "groups"), Vars: vars("h"),
		})
	}
	inv, _ := b.Build()
	return inv
}

// literal undoes the marks that ansible-inventory prints on text that is no template.
func literal(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = literal(value[i])
		}
	case map[string]any:
		if text, ok := value[UnsafeKey]; ok {
			return text
		}
		for key := range value {
			value[key] = literal(value[key])
		}
	}
	return value
}

func TestExport_ansibleReadsBackTheSameHostsGroupsAndValues(t *testing.T) {
	for seed := range 12 {
		inv := rapid.Custom(inventories).Example(seed)
		exported, err := inv.Export()
		path := filepath.Join(t.TempDir(), "inventory.json")
		if err != nil || os.WriteFile(path, exported, 0o644) != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("ansible-inventory", "-i", path, "--list", "--export")
		cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "HOME="+t.TempDir(),
			"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1")
		out, err := cmd.Output()
		var read map[string]struct {
			Hosts, Children []string
			Vars            map[string]any
			Hostvars        map[string]map[string]any
		}
		decoder := json.NewDecoder(strings.NewReader(string(out)))
		decoder.UseNumber()
		if err != nil || decoder.Decode(&read) != nil {
			t.Fatalf("seed %d: %v\n%s\n%s", seed, err, exported, out)
		}

		same := func(what string, got, want any) {
			a, _ := json.Marshal(got)
			b, _ := json.Marshal(want)
			if empty := []string{"null", "{}", "[]"}; string(a) != string(b) &&
				(!slices.Contains(empty, string(a)) || !slices.Contains(empty, string(b))) {
				t.Errorf("seed %d: %s = %s, want %s", seed, what, a, b)
			}
		}
		var ungrouped []string
		for _, host := range inv.Hosts {
			same(host.Name, literal(read["_meta"].Hostvars[host.Name]), host.Vars)
			if len(host.Groups) == 0 {
				ungrouped = append(ungrouped, host.Name)
			}
		}
		same("ungrouped", read["ungrouped"].Hosts, ungrouped)
		for _, group := range inv.Groups {
			same(group.Name+" hosts", read[group.Name].Hosts, inv.Members()[group.Name])
			same(group.Name+" children", sortedSet(read[group.Name].Children), group.Children)
			same(group.Name+" vars", literal(read[group.Name].Vars), inv.GroupVars[group.Name])
		}
	}
}

var plainText = regexp.MustCompile(`^[\pL\p{Nd} ._/:@-]*$`)

func TestRender_everyStringThatIsNotPlainIsLiteralAndNothingIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := values(3).Draw(t, "value")
		rendered, err := Vars{"v": value}.Render()
		var decoded map[string]any
		decoder := json.NewDecoder(strings.NewReader(string(rendered)))
		decoder.UseNumber()
		if err != nil || decoder.Decode(&decoded) != nil {
			t.Fatalf("%s: %v", rendered, err)
		}
		strs := 0
		var count func(any)
		count = func(v any) {
			switch v := v.(type) {
			case string:
				if !plainText.MatchString(v) || v == "True" || v == "False" {
					strs++
				}
			case []any:
				for _, item := range v {
					count(item)
				}
			case map[string]any:
				for _, item := range v {
					count(item)
				}
			}
		}
		count(value)
		got, _ := json.Marshal(literal(decoded["v"]))
		want, _ := json.Marshal(value)
		if marks := strings.Count(string(rendered), `{"`+UnsafeKey+`":`); marks != strs || string(got) != string(want) {
			t.Fatalf("%s has %d marks for %d strings, and reads back as %s", rendered, marks, strs, got)
		}
	})
}
