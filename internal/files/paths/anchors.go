package paths

import (
	"path/filepath"
	"slices"
	"strings"
)

// A key names a path from an anchor, so that it is found again from where that anchor is then. Keys are part of the
// state format:
//
//	roles/web  from the playbook's directory, so that a playbook may move together with its files
//	@/made     from Terraform's directory
//	~/.ssh     from the home
//	/etc/ssl   from the root
const (
	fromTerraform = "@"
	fromHome      = "~"
)

// TerraformKey is the key of Terraform's own directory.
const TerraformKey = fromTerraform + "/."

// Key names a path that a run used.
func (p Places) Key(path string) string {
	// The way from the playbook to Terraform's directory may differ in every checkout, as it does under Terragrunt.
	isTerraforms := p.holds(p.Terraform, path) && !Within(p.Playbook, p.Terraform)
	if !isTerraforms && p.holds(p.playbookProject, path) {
		return PlaybookKey(relative(p.Playbook, path))
	}
	return p.ArgumentKey(path)
}

// PlaybookKey returns the key of a path that is relative to the playbook's directory, or absolute.
func PlaybookKey(path string) string {
	if first, _, _ := strings.Cut(path, "/"); first == fromTerraform || first == fromHome {
		return "./" + path
	}
	return path
}

// ArgumentKey names a path without regard to where the playbook is.
func (p Places) ArgumentKey(path string) string {
	if p.holds(p.Project, path) {
		return fromTerraform + "/" + relative(p.Terraform, path)
	}
	return p.OutsideKey(path)
}

// OutsideKey names a path without regard to where the project is.
func (p Places) OutsideKey(path string) string {
	if p.Home != "" && p.Home != "/" && Within(path, p.Home) {
		return fromHome + path[len(p.Home):]
	}
	return path
}

// IsOutsideKey tells whether a key starts at the home or the root.
func IsOutsideKey(key string) bool { return filepath.IsAbs(key) || startsAtHome(key) }

// Locate returns the path that a key names now.
func (p Places) Locate(key string) string {
	switch anchor, rest, _ := strings.Cut(key, "/"); anchor {
	case fromTerraform:
		return filepath.Join(p.Terraform, rest)
	case fromHome:
		return filepath.Join("/", p.Home, rest)
	}
	return From(p.Playbook, key)
}

// Shown names a path as the user would write it in an argument.
func (p Places) Shown(path string) string {
	outside := p.OutsideKey(path)
	if p.holds(p.Project, path) || filepath.IsAbs(outside) && p.IsNeighbour(path) {
		return PlaybookKey(relative(p.Terraform, path))
	}
	return outside
}

// FromShown is the reverse of Shown.
func (p Places) FromShown(shown string) string {
	if startsAtHome(shown) {
		return p.Locate(shown)
	}
	return From(p.Terraform, shown)
}

// IsNeighbour tells whether a path is outside the project, and yet so near that a relative path may have led to it,
// as roles_path = ../../roles leads to a second checkout beside the first.
func (p Places) IsNeighbour(path string) bool {
	return !p.InProject(path) && !p.IsMachines(path) && p.mayMove(commonDir(p.Terraform, path))
}

// mayMove tells whether a directory can be a job's own, or a user's.
func (p Places) mayMove(dir string) bool { return dir != "/" && !slices.Contains(p.temporary, dir) }

// Neighbour returns where a path that was a neighbour of Terraform's earlier directory is now: at the same place
// beside the present one if its tree is there too, and otherwise where it was.
func (p Places) Neighbour(earlierTerraform, path string) string {
	common := commonDir(earlierTerraform, path)
	if earlierTerraform == p.Terraform || !p.mayMove(common) || IsHiddenIn(p.Home, path) {
		return path
	}
	tree, _, _ := strings.Cut(relative(common, path), "/")
	commonNow := filepath.Join(p.Terraform, relative(earlierTerraform, common))
	if !Exists(filepath.Join(commonNow, tree)) {
		return path
	}
	return filepath.Join(commonNow, relative(common, path))
}
