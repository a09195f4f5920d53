package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/seed"
)

func TestMain(m *testing.M) {
	seed.ForRapid()
	m.Run()
}

func TestMask(t *testing.T) {
	var m Set
	m.Add(Declared("hunter2-long", `é"q\x'`, "-----BEGIN KEY-----\nfirst-line\n}\nsecond-line\n", "pw", "", " ",
		"abcdef", "defghi")...)
	for text, want := range map[string]string{
		"login hunter2-long failed":       "login ******** failed",
		`{"a": "\u00e9\"q\\x'"}`:          `{"a": "********"}`,
		`"{\"a\": \"é\\\"q\\\\x'\"}"`:     `"{\"a\": \"********\"}"`,
		"+first-line\n+}\n+second-line":   "+********\n+}\n+********",
		"wrapped hunter2-\n    long here": "wrapped ******** here",
		`["hunter", "2-long"]`:            `["********"]`,
		"pw=pw, upward":                   "********=********, upward",
		"abcdefghi":                       "********",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMask_noPartOfASecretSurvivesEscapingWrappingOrACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Z{4}[ "\\'é日\n]{0,3}Z{4}`).Draw(t, "secret")
		var m Set
		m.Add(Value{Text: secret})
		escaped, _ := json.Marshal(secret)
		at := rapid.IntRange(1, 3).Draw(t, "at")
		form := rapid.SampledFrom([]string{
			secret, string(escaped), secret[:at] + "\n  " + secret[at:], secret[:at] + job.CutMark,
			job.CutMark + secret[len(secret)-at:],
		}).Draw(t, "form")
		padding := rapid.StringMatching(`[a-y ]{0,20}`)
		if got := m.Mask(padding.Draw(t, "before") + form + padding.Draw(t, "after")); strings.Contains(got, "Z") {
			t.Fatalf("%q gave %q", form, got)
		}
	})
}

func TestMask_hidesWhatACutLeavesOfAVeryLongSecret(t *testing.T) {
	secret := rapid.StringOfN(rapid.RuneFrom([]rune("ABCDEFGH")), 50_000, 50_000, -1).Example(1)
	var m Set
	m.Add(Value{Text: secret})
	if got := m.Mask("a " + secret[:20_001] + job.CutMark + secret[30_003:] +
		" b"); got != "a ******** [...] ******** b" {
		t.Errorf("got %.200q", got)
	}
}

// The spellings are what json.dumps, yaml.dump, repr, shlex.quote and bash's printf %q give.
func TestMask_hidesEachSpellingOfASecret(t *testing.T) {
	for secret, spellings := range map[string][]string{
		"Z'Z":     {`'Z''Z'`, `'Z'"'"'Z'`, `Z\'Z`, `'Z'\''Z'`},
		"ZZ's ZZ": {`'ZZ''s ZZ'`, `'ZZ'"'"'s ZZ'`, `ZZ\'s\ ZZ`, `"'ZZ'\"'\"'s ZZ'"`},
		"ZéZ日Z😀Z": {
			`"Z\u00e9Z\u65e5Z\ud83d\ude00Z"`, `"Z\xE9Z\u65E5Z\U0001F600Z"`, `"\"Z\\xE9Z\\u65E5Z\\U0001F600Z\""`,
		},
		"ZZéZZ":             {`b'ZZ\xc3\xa9ZZ'`, `$'ZZ\303\251ZZ'`, "\"ZZ\\xE9\\\n  ZZ\""},
		"ZZ\x1bZ\u00a0Z\tZ": {`"ZZ\u001bZ\u00a0Z\tZ"`, `"ZZ\eZ\_Z\tZ"`, `'ZZ\x1bZ\xa0Z\tZ'`, `$'ZZ\EZ\302\240Z\tZ'`},
		`ZZ\nZ\x41/Z$Z`:     {`"ZZ\\nZ\\x41\/Z$Z"`, `'ZZ\\\\nZ\\\\x41/Z$Z'`, `ZZ\\nZ\\x41/Z\$Z`},
	} {
		var m Set
		m.Add(Value{Text: secret})
		for _, spelling := range spellings {
			got := m.Mask("before " + spelling + " after")
			if strings.Contains(got, "Z") || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") {
				t.Errorf("%s gave %q", spelling, got)
			}
		}
	}
}

func TestInNames(t *testing.T) {
	secrets := ForNames([]string{"Acme 99/11", "42", "", "%%", "."})
	for _, name := range []string{
		"keys/Acme 99/11", "ACME 99/11.pem", "acme_99_11", "Acme%2099%2F11", "Acme+99%2F11", "QWNtZSA5OS8xMQ==",
		"41636d652039392f3131", "port-42.conf", "a%%b",
	} {
		if !secrets.In(name) {
			t.Errorf("%q passes", name)
		}
	}
	for _, name := range []string{"keys/acme", "port-4242.conf", "."} {
		if secrets.In(name) {
			t.Errorf("%q is taken for a secret", name)
		}
	}
}

func TestMask_findsASecretInsideAnEncodedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Z]{3}[a-z0-9 @#/+%é~]{3,40}[A-Z]{3}`).Draw(t, "secret")
		var m Set
		m.Add(Value{Text: secret})
		text := rapid.StringMatching(`[a-z:]{0,7}`).Draw(t, "before") + secret +
			rapid.StringMatching(`[a-z]{0,4}`).Draw(t, "after")
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		for _, form := range []string{
			encoded, encoded[:6] + "\n" + encoded[6:], base64.URLEncoding.EncodeToString([]byte(text)),
			url.QueryEscape(text), url.PathEscape(text), fmt.Sprintf("%x", text), fmt.Sprintf("%X", text),
		} {
			if !m.Holds(form) {
				t.Fatalf("%q passes", form)
			}
		}
	})
}

func texts(values []Value) string {
	var all []string
	for _, value := range values {
		all = append(all, value.Text)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), " ")
}

func TestInVariables(t *testing.T) {
	type object = map[string]any
	got := texts(InVariables(object{
		"db_password": "a-named", "app": object{"apiToken": "b-deep", "tokens": []any{"c-listed"}},
		"passwords": object{"ann": "d-keyed", "shell": "bash"}, "url": "postgres://app:e-in%40url@db/app",
		"ansible_become_pass": "f", "pw": object{"__ansible_unsafe": "g-marked"},

		"token_ttl": "3600seconds", "password_file": "/srv/password", "update_password": "always",
		"max_token":   json.Number("4096"),
		"private_key": "/etc/ssl/a.key", "other_pw": object{"__ansible_jinja": "{{ pw }}"}, "bypass": "the-cache",
	}))
	if want := "a-named b-deep c-listed d-keyed e-in%40url e-in@url f g-marked"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestInInventoryText(t *testing.T) {
	for text, want := range map[string]string{
		"web ansible_password='two words' port=80\r\n[all:vars]\r\ndb_pw = hunter22": "hunter22 two words",
		"all:\n  vars:\n    ansible_become_pass: 123456\n    db_pw: '{{ x }}'":       "123456",
		`{"all": {"vars": {"api_token": {"__ansible_unsafe": "hunter22"}}}}`:         "hunter22",
	} {
		if got := texts(InInventoryText(text)); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestInVault_leavesOrdinaryValues(t *testing.T) {
	for variable, want := range map[string]bool{
		"tier=prod": false, "port=5432": false, "user=postgres": false, "version=16.4.1": false,
		"dir=/var/lib/app": false,
		"token_ttl=3600":   false, "=production": false,
		"db_pass=admin": true, "secret_word=swordfish": true, "=swordfish": true, "license=X9-K2-77": true,
	} {
		name, value, _ := strings.Cut(variable, "=")
		if got := InVault(name, value) != nil; got != want {
			t.Errorf("%s: got %v", variable, got)
		}
	}
}
