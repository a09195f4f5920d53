package send

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// playbookFiles leaves out a playbook of a collection, which has a name and no path.
func playbookFiles(j job.Job) []string {
	return slices.DeleteFunc(slices.Clone(j.Playbooks), func(path string) bool { return !filepath.IsAbs(path) })
}

// runDirs returns the working directory and those of the playbooks.
func runDirs(j job.Job) []string {
	dirs := []string{j.WorkingDir, cmp.Or(j.PlaybookDir, j.WorkingDir)}
	for _, playbook := range playbookFiles(j) {
		dirs = append(dirs, filepath.Dir(playbook))
	}
	return dirs
}

// named returns the paths that the job, its configuration and the rules name. Some may be empty, or not exist.
func (s *Selection) named(j job.Job, config configuration) []string {
	configured := func(key string) []string { return slices.DeleteFunc(config.paths(key), s.isSystemPath) }
	named := []string{config.file, j.VaultPasswordFile}
	for _, pattern := range s.Patterns {
		named = slices.AppendSeq(named, paths.Glob(pattern))
	}
	if j.Purpose == job.Decrypt {
		return slices.Concat(named, configured("vault_password_file"), configured("vault_identity_list"))
	}

	named = slices.Concat(named, runDirs(j), playbookFiles(j), []string{j.RequirementsFile}, s.inVariables(j))
	for key := range pathSettings {
		named = append(named, configured(key)...)
	}
	for _, pattern := range s.Watch {
		named = append(named, slices.DeleteFunc(slices.Collect(paths.Glob(pattern)), s.isSystemPath)...)
	}
	for _, vars := range j.Vars {
		named = append(named, vars.File)
	}
	for _, source := range slices.Concat(j.Inventory.Files, configured("inventory")) {
		dir := filepath.Dir(source)
		named = append(named, source, filepath.Join(dir, "group_vars"), filepath.Join(dir, "host_vars"))
	}
	if paths.WithinAny(s.factCache, s.project) {
		named = append(named, s.factCache)
	}
	return named
}

var pathInJSON = regexp.MustCompile(`"(?:/|(?:\./)?\.terraform/modules/)(?:[^"\\]|\\.)+"`)

// maxPathBytes keeps a long text that starts with a slash from being looked up as a path.
const maxPathBytes = 1000

// inVariables returns the paths inside Terraform's directory that the job's variables hold, as one that is made with
// path.module does.
func (s *Selection) inVariables(j job.Job) (named []string) {
	documents := []json.RawMessage{j.Inventory.Declared}
	for _, vars := range j.Vars {
		documents = append(documents, vars.Values)
	}
	for _, document := range documents {
		for _, quoted := range pathInJSON.FindAll(document, -1) {
			var path string
			isPath := len(quoted) <= maxPathBytes && json.Unmarshal(quoted, &path) == nil
			if isPath && strings.HasPrefix(paths.Resolve(paths.From(s.places.Terraform, path)), s.places.Terraform+"/") {
				named = append(named, paths.From(s.places.Terraform, path))
			}
		}
	}
	return named
}

// localSource finds the paths and file URLs among the values of a requirements file.
var localSource = regexp.MustCompile(
	`(?m)^[^#\n]*?(?:(?:src|source|name):|-)\s+["']?(?:(?:git\+)?file://)?(\.{0,2}/[^"',#}\r\n]+)`)

// addRequirements adds what an earlier run installed for the job's requirements_file, and the sources on this
// machine that the file names: the controller installs again if they have changed.
func (s *Selection) addRequirements(j job.Job) (err error) {
	if j.RequirementsFile == "" {
		return nil
	}
	s.Mounts = append(s.Mounts, j.GalaxyDir)
	if s.galaxyEntry, err = ansible.RequirementsDir(j.RequirementsFile, j.GalaxyDir, j.WorkingDir); err != nil {
		return err
	}
	if paths.Exists(s.galaxyEntry) {
		forbidden := func(path string) reason { return s.forbidden(path[len(s.galaxyEntry):]) }
		if err := s.addTree(s.galaxyEntry, forbidden); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(j.RequirementsFile)
	for _, source := range localSource.FindAllStringSubmatch(string(content), -1) {
		path := paths.From(j.WorkingDir, strings.TrimSpace(source[1]))
		if strings.Contains(source[0], "git+") && paths.Exists(filepath.Join(path, ".git")) {
			return fmt.Errorf("requirements_file names the git repository %s, and .git is never sent to a controller; "+
				"name a copy made with `git clone --bare`, or a repository on a server", path)
		}
		if !s.isSystemPath(path) {
			err = errors.Join(err, s.addNamed(path))
		}
	}
	return err
}
