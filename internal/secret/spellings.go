package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encodings returns a secret as a URL, Base64 and hexadecimal have it. Those of a short one would match by chance.
func encodings(secret string) []string {
	query := url.QueryEscape(secret)
	whole := strings.ReplaceAll(query, "+", "%20")
	all := []string{
		query, whole, strings.ReplaceAll(whole, "%2F", "/"), url.PathEscape(secret),
		percentCode.ReplaceAllStringFunc(whole, strings.ToLower),
	}
	if len(secret) < keyLength {
		return all
	}
	inHex := hex.EncodeToString([]byte(secret))
	all = append(all, inHex, strings.ToUpper(inHex))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(secret)))
		// Within a longer text it may start at any of three offsets, and shares its first and last characters.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			if inner := encoded[(8*offset+5)/6 : 8*(offset+len(secret))/6]; len(inner) >= shortestEncoded {
				all = append(all, inner)
			}
		}
	}
	return all
}

const shortestEncoded = 6

var percentCode = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// quotings returns a secret as JSON, YAML, Python and shells quote it. They matter for one that has too little left
// once it is folded.
func quotings(secret string) []string {
	escaped := func(text string) string {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // A string always encodes.
		return quoted.String()[1 : quoted.Len()-2]
	}
	var ascii, bytes strings.Builder
	for _, r := range escaped(secret) {
		if r < utf8.RuneSelf {
			ascii.WriteRune(r)
			bytes.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&bytes, `\x%02x`, b)
		}
	}
	return []string{
		secret, escaped(secret), ascii.String(), escaped(escaped(secret)), escaped(ascii.String()), bytes.String(),
		strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(secret), strings.ReplaceAll(secret, `'`, `'"'"'`),
		strings.ReplaceAll(secret, `'`, `'\''`), strings.ReplaceAll(secret, `'`, `''`),
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// span is a part of a text.
type span struct{ start, end int }

// fold gives all spellings of a text one form: it decodes escapes, however often they were escaped again, and drops
// what quoting and wrapping add. It also returns where each byte of that form came from.
func fold(text string) (string, []span) {
	folded, sources := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for start := 0; start < len(text); {
		decoded, end := text[start:start+1], start+1
		if text[start] == '\\' {
			decoded, end = unescape(text, start)
		}
		for _, b := range []byte(decoded) {
			if b > ' ' && b != 0x7f && strings.IndexByte(`\"',`, b) < 0 {
				folded, sources = append(folded, b), append(sources, span{start, end})
			}
		}
		start = end
	}
	return string(folded), sources
}

var (
	// byteEscapes are Python's and a shell's way to write the bytes of a character, and YAML's to write one below 256.
	byteEscapes = regexp.MustCompile(`^(?:\\+(?:x[[:xdigit:]]{2}|[0-3][0-7]{2})){1,4}`)
	unitEscapes = regexp.MustCompile(`^(?:\\+u(?i:d[89ab])[[:xdigit:]]{2})?\\+u[[:xdigit:]]{4}|^\\+U[[:xdigit:]]{8}`)
	// letterEscapes stand for control characters, which fold drops, or for YAML's special spaces.
	letterEscapes = map[byte]string{
		'0': "", 'a': "", 'b': "", 'e': "", 'E': "", 'f': "", 'n': "", 'r': "", 't': "", 'v': "",
		'N': "\u0085", '_': "\u00a0", 'L': "\u2028", 'P': "\u2029",
	}
)

// unescape decodes the escape that starts with a backslash, and returns where it ends.
func unescape(text string, start int) (decoded string, end int) {
	end = len(text) - len(strings.TrimLeft(text[start:], `\`))
	if end == len(text) {
		return "", end
	}
	// The last backslash is enough, and no escape is long, so a text full of them takes no longer than any other.
	rest := text[end-1 : min(len(text), end+64)]
	if match := unitEscapes.FindString(rest); match != "" {
		codes := escapedNumbers(match)
		if len(codes) == 2 {
			codes[0] = utf16.DecodeRune(codes[0], codes[1])
		}
		return string(codes[0]), end - 1 + len(match)
	}
	if match := byteEscapes.FindString(rest); match != "" {
		var bytes []byte
		for _, code := range escapedNumbers(match) {
			bytes = append(bytes, byte(code))
		}
		r, size := utf8.DecodeRune(bytes)
		if size == 1 {
			r = rune(bytes[0])
		}
		// Each of the escapes is its backslashes and three characters.
		end--
		for range size {
			end = len(text) - len(strings.TrimLeft(text[end:], `\`)) + 3
		}
		return string(r), end
	}
	if decoded, ok := letterEscapes[text[end]]; ok {
		return decoded, end + 1
	}
	return "", end
}

func escapedNumbers(escapes string) []rune {
	var numbers []rune
	for escape := range strings.FieldsFuncSeq(escapes, func(r rune) bool { return r == '\\' }) {
		digits, base := escape, 8
		if escape[0] > '9' {
			digits, base = escape[1:], 16
		}
		number, _ := strconv.ParseInt(digits, base, 32) // One that is too large stands for no character either way.
		numbers = append(numbers, rune(number))
	}
	return numbers
}
