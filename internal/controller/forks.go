package controller

import (
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

const (
	// A fork mostly waits for its host, so there are several to a core. The cap bounds memory and a bastion's load.
	forksPerCore, fewestForks, mostForks = 8, 16, 64

	// A fork costs Ansible about four descriptors, which it may hold until the end of the next task.
	descriptorsPerFork = 8
	// reservedDescriptors are for Python, the plugins and the fact cache.
	reservedDescriptors = 64
)

// defaultForks is how many hosts Ansible works on at once, unless ansible.cfg or the environment says.
// It is zero if the options do.
func defaultForks(options job.Options) int {
	setsForks := func(arg string) bool { return strings.HasPrefix(arg, "-f") || strings.HasPrefix(arg, "--fork") }
	if options.Forks > 0 || slices.ContainsFunc(options.ExtraArgs, setsForks) {
		return 0
	}
	descriptors := syscall.Rlimit{Max: 1 << 20}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // It only fails for an unknown resource.
	// GOMAXPROCS follows a container's limit on CPU time, which the number of cores does not.
	return forksFor(runtime.GOMAXPROCS(0), int(min(descriptors.Max, 1<<20)))
}

func forksFor(cores, descriptors int) int {
	wanted := min(max(forksPerCore*cores, fewestForks), mostForks)
	allowed := (descriptors - reservedDescriptors) / descriptorsPerFork
	return max(1, min(wanted, allowed))
}
