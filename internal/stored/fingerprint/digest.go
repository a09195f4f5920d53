// Package fingerprint digests the inputs that a run depends on, and tells what differs.
// The digests and their keys are part of the state format: changing either would rerun users' playbooks.
package fingerprint

import (
	"encoding/json"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
)

// Digests holds digests by the name of what they stand for.
type Digests map[string]string

// Differing lists the names that are in only one of two sets, or that have different digests.
func Differing(a, b Digests) []string {
	var names []string
	for name, digest := range a {
		if b[name] != digest {
			names = append(names, name)
		}
	}
	for name, digest := range b {
		if _, inBoth := a[name]; !inBoth && digest != disk.Missing {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ofValue digests JSON, which sorts keys, and does not tell a list from a tuple or a map from an object.
func ofValue(value any) string {
	encoded, _ := json.Marshal(value) // Values come from Terraform, and always encode.
	return disk.Text(string(encoded))
}
