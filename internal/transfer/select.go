// Package transfer gives a controller in a container the files of a job, at the paths that they have on Terraform's
// machine, and brings back what the run wrote.
package transfer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxBytes is the most that may be sent. A container holds it in memory.
const maxBytes = 1 << 30

// Rules are what decides, beside the job, which files are sent. The paths and patterns are absolute.
type Rules struct {
	// Patterns name more files to send.
	Patterns []string
	// DataDir is Terraform's data directory.
	DataDir, LogDir string
	// Keys and KeyFiles are the private keys that the provider logs in with.
	Keys, KeyFiles []string
}

// Selection is the files that one controller gets.
type Selection struct {
	Rules
	// Mounts are the directories that hold them. In the container, each starts empty.
	Mounts []string

	root, home string
	// project holds the directories in which the run's changes are kept.
	project []string
	// linkable holds the directories into which a link is followed.
	linkable []string
	// keyFiles is KeyFiles in lower case.
	keyFiles []string
	// galaxyEntry is the job's directory in the cache of requirements.
	galaxyEntry        string
	logPath, factCache string

	sent map[string]fs.FileInfo
	// links holds the targets that links get in place of their own.
	links    map[string]string
	withheld map[string]reason
	bytes    int64
}

// Select finds the files of a job. It may add to the job's environment.
func Select(j *job.Job, rules Rules) (*Selection, error) {
	s := &Selection{
		Rules: rules, root: j.Root,
		sent: map[string]fs.FileInfo{}, links: map[string]string{}, withheld: map[string]reason{},
	}
	s.home, _ = os.UserHomeDir() // Without one, no file is in it.
	s.LogDir = resolved(s.LogDir)
	for _, file := range rules.KeyFiles {
		s.keyFiles = append(s.keyFiles, strings.ToLower(resolved(file)))
		if key, err := os.ReadFile(file); err == nil { // Its copies are withheld too.
			s.Keys = append(slices.Clip(s.Keys), string(key))
		}
	}
	dirs := []string{j.WorkingDir, cmp.Or(j.PlaybookDir, j.WorkingDir)}
	// A playbook of a collection has a name, and no path.
	playbooks := slices.DeleteFunc(slices.Clone(j.Playbooks), func(path string) bool { return !filepath.IsAbs(path) })
	for _, playbook := range playbooks {
		dirs = append(dirs, filepath.Dir(playbook))
	}
	s.project = append([]string{j.Root}, dirs...)
	s.linkable = append([]string{repository(j.Root, s.home)}, dirs...)
	s.Mounts = slices.Clone(s.project)

	j.Env = j.Env.With()
	config := readConfiguration(*j, s.home)
	s.logPath = config.path("log_path", "ANSIBLE_LOG_PATH")
	s.factCache = config.path("fact_caching_connection", "ANSIBLE_CACHE_PLUGIN_CONNECTION")
	named := []string{config.file, j.VaultPasswordFile}
	configured := func(key string) []string {
		return slices.DeleteFunc(config.paths(key), func(path string) bool { return s.isSystemPath(path) })
	}
	for key := range pathSettings {
		if j.Purpose != job.Decrypt || strings.HasPrefix(key, "vault_") {
			named = append(named, configured(key)...)
		}
	}
	if j.Purpose != job.Decrypt {
		named = slices.Concat(named, dirs, playbooks, []string{j.RequirementsFile}, s.inVariables(*j))
		for _, vars := range j.Vars {
			named = append(named, vars.File)
		}
		for _, source := range slices.Concat(j.Inventory.Files, configured("inventory")) {
			dir := filepath.Dir(source)
			named = append(named, source, filepath.Join(dir, "group_vars"), filepath.Join(dir, "host_vars"))
		}
		if withinAny(s.factCache, s.project) {
			named = append(named, s.factCache)
		}
	}
	for _, pattern := range rules.Patterns {
		named = append(named, matches(pattern)...)
	}
	for _, path := range named {
		if err := s.addNamed(path); err != nil {
			return nil, err
		}
	}
	if err := s.addRequirements(*j); err != nil {
		return nil, err
	}
	return s, s.settleMounts()
}

func (s *Selection) isSystemPath(path string) bool {
	return withinAny(path, systemDirs) && !withinAny(path, s.linkable)
}

func (s *Selection) inFactCache(path string) bool {
	return s.factCache != "" && within(path, s.factCache)
}

func (s *Selection) inGalaxyCache(path string) bool {
	return s.galaxyEntry != "" && within(path, filepath.Dir(s.galaxyEntry))
}

// matches expands a pattern. The part of it that exists is a path, even if a directory's name holds brackets.
func matches(pattern string) []string {
	base := pattern
	for !exists(base) {
		base = filepath.Dir(base)
	}
	if base == pattern {
		return []string{pattern}
	}
	// The pattern was checked at plan.
	names, _ := doublestar.Glob(os.DirFS(base), strings.TrimPrefix(pattern[len(base):], "/"), doublestar.WithNoFollow())
	for i, name := range names {
		names[i] = filepath.Join(base, name)
	}
	return names
}

var pathInJSON = regexp.MustCompile(`"(?:/|(?:\./)?\.terraform/modules/)(?:[^"\\]|\\.){1,1000}"`)

// inVariables returns the paths inside Terraform's directory that the job's variables hold, as one that is made with
// path.module does.
func (s *Selection) inVariables(j job.Job) (paths []string) {
	documents := []json.RawMessage{j.Inventory.Declared}
	for _, vars := range j.Vars {
		documents = append(documents, vars.Values)
	}
	for _, document := range documents {
		for _, quoted := range pathInJSON.FindAll(document, -1) {
			var path string
			if json.Unmarshal(quoted, &path) == nil && strings.HasPrefix(resolved(from(s.root, path)), s.root+"/") {
				paths = append(paths, from(s.root, path))
			}
		}
	}
	return paths
}

// addNamed adds a path that the configuration names, with the links that lead to it.
func (s *Selection) addNamed(path string) error {
	if !exists(path) {
		return nil
	}
	target := resolved(path)
	if why := cmp.Or(s.forbidden(path), s.forbidden(target)); why != "" {
		s.withheld[path] = why
		return nil
	}
	for link := path; link != "/"; link = filepath.Dir(link) {
		place := filepath.Join(resolved(filepath.Dir(link)), filepath.Base(link))
		info, err := os.Lstat(place)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 && !slices.Contains(essentialDirs, filepath.Dir(place)) {
			s.sent[place], s.links[place] = info, resolved(place)
			s.Mounts = append(s.Mounts, filepath.Dir(place))
		}
	}
	return s.addTree(target, s.forbidden)
}

// localSource finds the paths and file URLs among the values of a requirements file.
var localSource = regexp.MustCompile(`(?m)^[^#\n]*?(?:(?:src|source|name):|-)\s+["']?(?:(?:git\+)?file://)?(\.{0,2}/[^"',#}\r\n]+)`)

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
	if exists(s.galaxyEntry) {
		forbidden := func(path string) reason { return s.forbidden(path[len(s.galaxyEntry):]) }
		if err := s.addTree(s.galaxyEntry, forbidden); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(j.RequirementsFile)
	for _, source := range localSource.FindAllStringSubmatch(string(content), -1) {
		path := from(j.WorkingDir, strings.TrimSpace(source[1]))
		if strings.Contains(source[0], "git+") && exists(filepath.Join(path, ".git")) {
			return fmt.Errorf("requirements_file names the git repository %s, and .git is never sent to a controller; "+
				"name a copy made with `git clone --bare`, or a repository on a server", path)
		}
		if !s.isSystemPath(path) {
			err = errors.Join(err, s.addNamed(path))
		}
	}
	return err
}

// addTree adds a file, or a directory with all that is in it.
func (s *Selection) addTree(top string, forbidden func(path string) reason) error {
	if s.sent[top] != nil {
		return nil
	}
	var linked []string
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch why := forbidden(path); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			s.withheld[path] = unreadable
		case s.sent[path] != nil:
		case why != "":
			s.withheld[path] = why
		case path == s.logPath:
			s.withheld[path] = isConfigLog
		case path != top && filepath.Dir(path) == s.home && isDotfile(path, s.home):
			s.withheld[path] = isMachines
		case info.IsDir():
			s.sent[path] = info
			return nil
		case info.Mode()&fs.ModeSymlink != 0:
			s.sent[path] = info
			if withinAny(resolved(path), s.linkable) {
				linked = append(linked, path)
			}
		default:
			return s.addFile(path, info, top)
		}
		if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if info := s.sent[top]; info != nil && info.IsDir() {
		s.Mounts = append(s.Mounts, top)
	} else if info != nil {
		s.Mounts = append(s.Mounts, filepath.Dir(top))
	}
	for _, link := range linked {
		if target, readErr := os.Readlink(link); err == nil && readErr == nil {
			err = s.addNamed(from(filepath.Dir(link), target))
		}
	}
	return err
}

func (s *Selection) addFile(path string, info fs.FileInfo, top string) error {
	why := unreadable
	if info.Mode().IsRegular() {
		why = s.forbiddenContent(path, info)
	}
	if why != "" {
		s.withheld[path] = why
		return nil
	}
	s.sent[path] = info
	s.bytes += info.Size()
	if s.bytes > maxBytes {
		return fmt.Errorf("the files to send to the controller pass the limit of %d GiB at %s; "+
			"move what the playbook does not need out of %s", maxBytes>>30, path, top)
	}
	return nil
}

func (s *Selection) settleMounts() error {
	for i, dir := range s.Mounts {
		// An engine takes these as the end of a mount's path.
		for strings.ContainsAny(dir, ":,") {
			dir = filepath.Dir(dir)
		}
		if slices.Contains(essentialDirs, dir) {
			files := slices.DeleteFunc(slices.Sorted(maps.Keys(s.sent)), func(path string) bool { return !within(path, s.Mounts[i]) })
			return fmt.Errorf("%s cannot be sent to the controller, since it would hide the image's %s; "+
				"move it to a directory of its own", append(files, s.Mounts[i])[0], dir)
		}
		s.Mounts[i] = dir
	}
	s.Mounts = Outermost(s.Mounts)
	return nil
}
