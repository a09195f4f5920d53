package runner

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

// For returns a runner whose Launcher is the one for a run: that of its own controller block, or of the provider's,
// or else the one for this machine.
func (r *Runner) For(spec Spec) *Runner {
	block := cmp.Or(spec.Controller, r.Controller)
	if block == nil {
		return r
	}
	remote := launch.Remote{Block: *block, Rules: send.Rules{
		Patterns: r.AbsAll(block.Files), Watch: r.AbsAll(spec.Watch), Reached: r.reached(spec),
		DataDir: filepath.Dir(r.DataDir), LogDir: r.Abs(r.LogDir),
	}}
	remote.Kubeconfig = r.Abs(block.Kubeconfig)
	// Not from the job, which holds no key if it contacts no host.
	logins := []Login{spec.SSH.Login, spec.SSH.Bastion.Login, r.SSH.Login, r.SSH.Bastion.Login}
	for _, host := range spec.Inventory.Hosts {
		logins = append(logins, Login{PrivateKey: host.PrivateKey})
	}
	for _, login := range logins {
		if login.PrivateKeyFile != "" {
			remote.Rules.KeyFiles = append(remote.Rules.KeyFiles, r.Abs(login.PrivateKeyFile))
		}
		if login.PrivateKey != "" && !slices.Contains(remote.Rules.Keys, login.PrivateKey) {
			remote.Rules.Keys = append(remote.Rules.Keys, login.PrivateKey)
		}
	}
	own := *r
	own.Launcher, own.Controller = remote, nil
	return &own
}
