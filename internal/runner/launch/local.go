package launch

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Local runs this program again as a controller, with the Ansible that is installed on this machine.
type Local struct {
	// BinDir holds the ansible-* programs. Empty means PATH.
	BinDir string
	// CacheDir is from the function of that name. It also remembers which programs passed Check.
	CacheDir string
}

// Check makes sure that Ansible is there and new enough.
func (l Local) Check(ctx context.Context, j job.Job) error {
	j.BinDir = cmp.Or(j.BinDir, l.BinDir)
	return ansible.InstallationOf(j).Check(ctx, j.WorkingDir, Inherited().With(j.Env), l.CacheDir)
}

// Prepare has nothing to install.
func (l Local) Prepare(_ context.Context, j job.Job, _ func(string)) (job.Job, error) {
	j.BinDir, j.CacheDir = cmp.Or(j.BinDir, l.BinDir), l.CacheDir
	return j, nil
}

// Start starts the controller.
func (l Local) Start(ctx context.Context, j job.Job, report func(string)) (Started, error) {
	return startHere(l.Prepare(ctx, j, report))
}

// startHere takes the results of Prepare.
func startHere(j job.Job, err error) (Started, error) {
	if err != nil {
		return Started{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return Started{}, err
	}
	cmd := exec.Command(self)
	cmd.Args, cmd.Env = []string{job.ControllerName}, Inherited().List()
	stream, err := startProcess(cmd, func(failed bool) {
		if failed {
			ansible.Sweep()
		}
	})
	return Started{stream, j, SameFiles{}}, err
}

// Sweep removes what controllers on this machine left behind when they were killed together with their providers.
var Sweep = sync.OnceFunc(ansible.Sweep)
