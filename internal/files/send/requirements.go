package send

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// addRequirements adds what an earlier run installed for the job's requirements_file, and the sources on this
// machine that the file names: the controller installs again if they have changed.
func (s *Selection) addRequirements(j job.Job) (err error) {
	if j.RequirementsFile == "" {
		return nil
	}
	s.mounts = append(s.mounts, j.GalaxyDir)
	if s.galaxyEntry, err = paths.RequirementsDir(j.RequirementsFile, j.GalaxyDir, j.WorkingDir); err != nil {
		return err
	}
	if paths.Exists(s.galaxyEntry) {
		forbidden := func(path string) reason { return s.forbidden(path[len(s.galaxyEntry):]) }
		if err := s.addTree(s.galaxyEntry, forbidden); err != nil {
			return err
		}
	}
	for _, source := range requirementsIn(j.RequirementsFile, j.WorkingDir, true) {
		path := source.localPath(j.WorkingDir)
		if path == "" || s.isSystemPath(path) {
			continue
		}
		if source.isGit && paths.Exists(filepath.Join(path, ".git")) {
			return fmt.Errorf("requirements_file names the git repository %s, and .git is never sent to a controller; "+
				"name a copy made with `git clone --bare`, or a repository on a server", path)
		}
		err = errors.Join(err, s.addNamed(path))
	}
	return err
}

// requirement is where a role or a collection comes from, or a file that lists more.
type requirement struct {
	source string
	isGit  bool
}

// requirementsIn reads a file in either of its forms. ansible-galaxy reports what is wrong with one.
func requirementsIn(file, workingDir string, mayInclude bool) (found []requirement) {
	content, _ := os.ReadFile(file)
	var lists struct{ Roles, Collections []yaml.Node }
	if yaml.Unmarshal(content, &lists) != nil {
		_ = yaml.Unmarshal(content, &lists.Roles)
	}
	for _, node := range append(lists.Roles, lists.Collections...) {
		var entry struct{ Src, Source, Name, Include, Scm, Type string }
		if node.Decode(&entry) != nil {
			_ = node.Decode(&entry.Src)
		}
		for _, source := range []string{entry.Src, entry.Source, entry.Name, entry.Include} {
			isGit := entry.Scm == "git" || entry.Type == "git" || strings.HasPrefix(source, "git+")
			found = append(found, requirement{strings.TrimPrefix(source, "git+"), isGit})
		}
		if entry.Include != "" && mayInclude {
			found = append(found, requirementsIn(paths.Abs(workingDir, entry.Include), workingDir, false)...)
		}
	}
	return found
}

// localPath returns the path on this machine that a source names, or "".
// A version may follow it after a comma, and a directory in a repository after a hash.
func (r requirement) localPath(workingDir string) string {
	source := strings.TrimPrefix(r.source, "file://")
	withoutVersion, _, _ := strings.Cut(source, ",")
	withoutDir, _, _ := strings.Cut(withoutVersion, "#")
	for _, name := range []string{source, withoutVersion, withoutDir} {
		if path := paths.Abs(workingDir, strings.TrimSpace(name)); path != "" && paths.Exists(path) {
			return path
		}
	}
	return ""
}
