// Package send gives a controller in a container the files of a job, at the paths that they have on Terraform's
// machine, and brings back what the run wrote.
package send

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxBytes is the most that may be sent. A container holds it in memory.
const maxBytes = 1 << 30

// Rules are what decides, beside the job, which files are sent. The paths and patterns are absolute.
type Rules struct {
	// Patterns and Watch name more files to send. Of Watch, those in system directories are left out.
	Patterns, Watch []string
	// Reached is for paths.Find.
	Reached []string
	// DataDir is Terraform's data directory.
	DataDir, LogDir string
	// Keys and KeyFiles are the private keys that the provider logs in with.
	Keys, KeyFiles []string
}

// Selection is the files that one controller gets.
type Selection struct {
	Rules
	// mounts are the directories that hold them. In the container, each starts empty.
	mounts []string

	places paths.Places
	// project holds Terraform's directory, the working directory and the playbooks'.
	project []string
	// trees holds the files and directories that are sent whole, and promised those that controller.files names and
	// that do not exist yet. The run's changes are kept in these, and in the project.
	trees, promised []string
	homeConfig      string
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

// Select finds the files of a job. It returns the job as a container needs it.
func Select(j job.Job, rules Rules) (*Selection, job.Job, error) {
	s := &Selection{
		Rules:  rules,
		places: paths.Find(j.Root, cmp.Or(j.PlaybookDir, j.WorkingDir), j.WorkingDir, rules.Reached...),
		sent:   map[string]fs.FileInfo{}, links: map[string]string{}, withheld: map[string]reason{},
	}
	s.LogDir = paths.Resolve(s.LogDir)
	for _, file := range rules.KeyFiles {
		s.keyFiles = append(s.keyFiles, strings.ToLower(paths.Resolve(file)))
		if key, err := os.ReadFile(file); err == nil { // Its copies are withheld too.
			s.Keys = append(slices.Clip(s.Keys), string(key))
		}
	}
	dirs := runDirs(j)
	s.project = append([]string{j.Root}, dirs...)
	s.mounts = slices.Clone(s.project)

	// In the container, ~ is this machine's home too. Root's is often the image's, which a mount would hide.
	if home := s.places.Home; home != "" && home != "/root" && !slices.Contains(paths.SharedDirs, home) {
		s.mounts = append(s.mounts, home)
	}

	j.Env = j.Env.With() // The slices of a run share the map.
	config := readConfiguration(j, s.places.Home)
	s.homeConfig = config.homeConfig
	s.logPath = config.path("log_path", "ANSIBLE_LOG_PATH")
	s.factCache = config.path("fact_caching_connection", "ANSIBLE_CACHE_PLUGIN_CONNECTION")
	for _, path := range s.named(j, config) {
		if err := s.addNamed(path); err != nil {
			return nil, j, err
		}
	}
	s.addPromised()
	if err := s.addRequirements(j); err != nil {
		return nil, j, err
	}
	err := s.settleMounts()
	j.Transfer = s.transfer()
	return s, j, err
}

func (s *Selection) transfer() job.Transfer {
	t := job.Transfer{
		Mounts: s.mounts, Whole: paths.Outermost(s.trees),
		Project: s.places.Project, Home: s.places.Home, HomeConfig: s.homeConfig,
	}
	if s.galaxyEntry != "" {
		t.Whole = append(t.Whole, filepath.Dir(s.galaxyEntry))
	}
	for path := range s.withheld {
		t.LeftOut = append(t.LeftOut, path)
	}
	for path, info := range s.sent {
		if info.Mode()&fs.ModeSymlink != 0 { // What it leads to may not have been sent.
			t.LeftOut = append(t.LeftOut, path)
		}
	}
	return t
}

// addPromised makes room for the paths that the run is to make: those in controller.files, and Ansible's log.
func (s *Selection) addPromised() {
	for _, pattern := range s.Patterns {
		if path, rest := paths.SplitPattern(pattern); rest == "" && !paths.Exists(path) {
			s.promised = append(s.promised, paths.Resolve(path))
			s.mounts = append(s.mounts, filepath.Dir(paths.Resolve(path)))
		}
	}
	if dir := filepath.Dir(s.logPath); s.logPath != "" && !slices.Contains(paths.SharedDirs, dir) &&
		!s.isSystemPath(dir) {
		s.promised = append(s.promised, s.logPath)
		s.mounts = append(s.mounts, dir)
	}
}

func (s *Selection) isSystemPath(path string) bool {
	return paths.WithinAny(path, paths.SystemDirs) && !s.places.InProject(path)
}

func (s *Selection) inFactCache(path string) bool {
	return s.factCache != "" && paths.Within(path, s.factCache)
}

func (s *Selection) inGalaxyCache(path string) bool {
	return s.galaxyEntry != "" && paths.Within(path, filepath.Dir(s.galaxyEntry))
}

// addNamed adds a path that the configuration names, with the links that lead to it.
func (s *Selection) addNamed(path string) error {
	if !paths.Exists(path) {
		return nil
	}
	target := paths.Resolve(path)
	if why := cmp.Or(s.forbidden(path), s.forbidden(target)); why != "" {
		s.withheld[path] = why
		return nil
	}
	for link := range paths.Upward(path) {
		place := paths.ResolveDir(link)
		info, err := os.Lstat(place)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 && !slices.Contains(paths.SharedDirs, filepath.Dir(place)) {
			s.sent[place], s.links[place] = info, paths.Resolve(place)
			s.mounts = append(s.mounts, filepath.Dir(place))
		}
	}
	return s.addTree(target, s.forbidden)
}

// addTree adds a file, or a directory with all that is in it.
func (s *Selection) addTree(top string, forbidden func(path string) reason) error {
	if s.sent[top] != nil {
		return nil
	}
	delete(s.withheld, top) // It may have been left out of a directory for not being named.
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
		case path != top && !info.IsDir() && s.places.IsTerraformSource(path):
			s.withheld[path] = isSource
		case path != top && filepath.Dir(path) == s.places.Home && paths.IsHiddenIn(s.places.Home, path):
			s.withheld[path] = isMachines
		case info.IsDir():
			s.sent[path] = info
			return nil
		case info.Mode()&fs.ModeSymlink != 0:
			s.sent[path] = info
			if target := paths.Resolve(path); s.places.InProject(target) && !s.places.IsTerraformSource(target) {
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
	if s.sent[top] != nil {
		s.trees = append(s.trees, top)
		s.mounts = append(s.mounts, paths.DirOf(top))
	}
	for _, link := range linked {
		if target, readErr := os.Readlink(link); err == nil && readErr == nil {
			err = s.addNamed(paths.From(filepath.Dir(link), target))
		}
	}
	return err
}

func (s *Selection) addFile(path string, info fs.FileInfo, top string) error {
	why := unreadable
	if info.Mode().IsRegular() {
		why = s.forbiddenContent(path)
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
	for i, dir := range s.mounts {
		// An engine takes these as the end of a mount's path.
		for strings.ContainsAny(dir, ":,") {
			dir = filepath.Dir(dir)
		}
		if slices.Contains(paths.SharedDirs, dir) {
			elsewhere := func(path string) bool { return !paths.Within(path, s.mounts[i]) }
			files := slices.DeleteFunc(slices.Sorted(maps.Keys(s.sent)), elsewhere)
			return fmt.Errorf("%s cannot be sent to the controller, since it would hide the image's %s; "+
				"move it to a directory of its own", append(files, s.mounts[i])[0], dir)
		}
		s.mounts[i] = dir
	}
	s.mounts = paths.Outermost(s.mounts)
	return nil
}
