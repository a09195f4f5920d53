package controller

import "runtime"

// defaultForks is how many hosts Ansible works on at once when the user did not say. limits.py lowers it if this
// machine allows too few open files.
// A fork mostly waits for its host, so there are several to a core; the cap bounds memory and a bastion's load.
func defaultForks() int {
	return min(max(8*runtime.GOMAXPROCS(0), 16), 64)
}
