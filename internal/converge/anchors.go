package converge

import (
	"path/filepath"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Anchors holds, for each argument that names a file by an absolute path in the project or the home, its key from
// package paths. State keeps such arguments, and a pipeline's checkout is somewhere else in every job.
type Anchors map[string]string

// Anchor returns the anchors of a run's arguments. Each maps to the path that it stands for in this checkout.
func (c Converger) Anchor(spec Spec, arguments map[string]string) Anchors {
	places, anchors := c.Runner.Places(spec.Run), Anchors{}
	for argument, here := range arguments {
		if key := places.ArgumentKey(c.plain(places, here)); filepath.IsAbs(argument) && !filepath.IsAbs(key) {
			anchors[argument] = key
		}
	}
	return anchors
}

// Moved returns what a stored argument stands for in this checkout. If that is what it says, it stays as written.
func (c Converger) Moved(anchors Anchors, argument string) string {
	key, isAnchored := anchors[argument]
	if !isAnchored {
		return argument
	}
	if here := c.Runner.Places(runner.Spec{}).Locate(key); !c.SamePath(here, argument) {
		return here
	}
	return argument
}

// SamePath tells whether two arguments are the same, or are two spellings of one absolute path.
func (c Converger) SamePath(a, b string) bool {
	if a == b || !filepath.IsAbs(a) || !filepath.IsAbs(b) {
		return a == b
	}
	places := c.Runner.Places(runner.Spec{})
	return c.plain(places, a) == c.plain(places, b)
}

func (c Converger) plain(places paths.Places, argument string) string {
	path := c.Runner.Abs(argument)
	if places.LeadsToPlace(path) {
		return paths.Resolve(path)
	}
	return path
}

// inventoryDir returns the inventory_dir of a run. Playbooks save passwords there, so it stays while it exists.
func (c Converger) inventoryDir(last Record, spec Spec) string {
	if key := last.Memory.InventoryDir; key != "" {
		if dir := c.Runner.Places(spec.Run).Locate(key); paths.Exists(dir) {
			return dir
		}
	}
	return c.Runner.InventoryDir(spec.Run)
}

func (c Converger) inventoryDirKey(last Record, spec Spec) string {
	if dir := c.inventoryDir(last, spec); dir != "" {
		return c.Runner.Places(spec.Run).ArgumentKey(dir)
	}
	return ""
}
