package report

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func TestClean(t *testing.T) {
	var m Masker
	m.Add("hunter2-long", `é"q\x'`, "-----BEGIN KEY-----\nfirst-line\n}\nsecond-line\n", "pw", "", " ", "abcdef", "defghi")
	for text, want := range map[string]string{
		"login hunter2-long failed":         "login ******** failed",
		`{"a": "\u00e9\"q\\x'"}`:            `{"a": "********"}`,
		`"{\"a\": \"é\\\"q\\\\x'\"}"`:       `"{\"a\": \"********\"}"`,
		"+first-line\n+}\n+second-line":     "+********\n+}\n+********",
		"wrapped hunter2-\n    long here":   "wrapped ******** here",
		`["hunter", "2-long"]`:              `["********"]`,
		"pw=pw, upward":                     "********=********, upward",
		"abcdefghi":                         "********",
		"\x1b[31mred\x1b[0m\x1b]0;t\a\r\nx": "red\uFFFD]0;t\uFFFD\nx",
		"hunter2\x1b[0m-long":               "********",
	} {
		if got := m.Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClean_noPartOfASecretSurvivesEscapingWrappingOrACut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Z{4}[ "\\'é日\n]{0,3}Z{4}`).Draw(t, "secret")
		var m Masker
		m.Add(secret)
		escaped, _ := json.Marshal(secret)
		at := rapid.IntRange(1, 3).Draw(t, "at")
		form := rapid.SampledFrom([]string{
			secret, string(escaped), secret[:at] + "\n  " + secret[at:], secret[:at] + job.CutMark, job.CutMark + secret[len(secret)-at:],
		}).Draw(t, "form")
		padding := rapid.StringMatching(`[a-y ]{0,20}`)
		if got := m.Clean(padding.Draw(t, "before") + form + padding.Draw(t, "after")); strings.Contains(got, "Z") {
			t.Fatalf("%q gave %q", form, got)
		}
	})
}

func TestClean_leavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := new(Masker).Clean(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) || strings.ToValidUTF8(got, "") != got {
			t.Fatalf("got %q", got)
		}
	})
}

func TestClean_hidesWhatACutLeavesOfAVeryLongSecret(t *testing.T) {
	secret := rapid.StringOfN(rapid.RuneFrom([]rune("ABCDEFGH")), 50_000, 50_000, -1).Example(1)
	var m Masker
	m.Add(secret)
	if got := m.Clean("a " + secret[:20_001] + job.CutMark + secret[30_003:] + " b"); got != "a ******** [...] ******** b" {
		t.Errorf("got %.200q", got)
	}
}

// The spellings are what json.dumps, yaml.dump, repr, shlex.quote and bash's printf %q give.
func TestClean_hidesEachSpellingOfASecret(t *testing.T) {
	for secret, spellings := range map[string][]string{
		"Z'Z":               {`'Z''Z'`, `'Z'"'"'Z'`, `Z\'Z`, `'Z'\''Z'`},
		"ZZ's ZZ":           {`'ZZ''s ZZ'`, `'ZZ'"'"'s ZZ'`, `ZZ\'s\ ZZ`, `"'ZZ'\"'\"'s ZZ'"`},
		"ZéZ日Z😀Z":           {`"Z\u00e9Z\u65e5Z\ud83d\ude00Z"`, `"Z\xE9Z\u65E5Z\U0001F600Z"`, `"\"Z\\xE9Z\\u65E5Z\\U0001F600Z\""`},
		"ZZéZZ":             {`b'ZZ\xc3\xa9ZZ'`, `$'ZZ\303\251ZZ'`, "\"ZZ\\xE9\\\n  ZZ\""},
		"ZZ\x1bZ\u00a0Z\tZ": {`"ZZ\u001bZ\u00a0Z\tZ"`, `"ZZ\eZ\_Z\tZ"`, `'ZZ\x1bZ\xa0Z\tZ'`, `$'ZZ\EZ\302\240Z\tZ'`},
		`ZZ\nZ\x41/Z$Z`:     {`"ZZ\\nZ\\x41\/Z$Z"`, `'ZZ\\\\nZ\\\\x41/Z$Z'`, `ZZ\\nZ\\x41/Z\$Z`},
	} {
		var m Masker
		m.Add(secret)
		for _, spelling := range spellings {
			got := m.Clean("before " + spelling + " after")
			if strings.Contains(got, "Z") || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") {
				t.Errorf("%s gave %q", spelling, got)
			}
		}
	}
}
