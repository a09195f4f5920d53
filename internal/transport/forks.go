package transport

import "runtime"

// DefaultForks is how many hosts Ansible should work on at once when the user did not say.
// A fork mostly waits for its host, so there are several to a core; the cap bounds memory and a bastion's load.
func DefaultForks() int {
	return min(max(8*runtime.GOMAXPROCS(0), 16), 64)
}
