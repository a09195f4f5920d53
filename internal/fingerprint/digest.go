// Package fingerprint digests what a run depends on, inputs and files, and tells what differs.
// The digests and their keys are part of the state format: changing either would rerun users' playbooks.
package fingerprint

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
)

// Digests holds digests by the name of what they stand for.
type Digests map[string]string

// The digests of what has no content.
const (
	absent     = ""
	present    = "+"
	unreadable = "?"
	// stale equals no real digest: it is for a file that was edited after the run had read it.
	stale = "!"
)

// Differing lists the names that are in only one of two sets, or that have different digests.
func Differing(a, b Digests) []string {
	var names []string
	for name, digest := range a {
		if b[name] != digest {
			names = append(names, name)
		}
	}
	for name, digest := range b {
		if _, inBoth := a[name]; !inBoth && digest != absent {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func short(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:12]) }

func ofText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return short(sum[:])
}

// ofValue digests JSON, which sorts keys, and does not tell a list from a tuple or a map from an object.
func ofValue(value any) string {
	encoded, _ := json.Marshal(value) // Values come from Terraform, and always encode.
	return ofText(string(encoded))
}

func ofFile(path string) string {
	// Opening a pipe or a device could block.
	if info, err := os.Stat(path); err != nil {
		return absent
	} else if !info.Mode().IsRegular() {
		return present
	}
	file, err := os.Open(path)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, struct{ io.Reader }{file}); err != nil {
		return unreadable
	}
	return short(hash.Sum(nil))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
