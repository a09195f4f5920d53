package track

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// earlierRecord is the JSON of formats 1 and 2. Their paths are relative to the playbook's directory, or absolute.
type earlierRecord struct {
	Format int `json:"format"`
	record
	// In format 1, Sources holds paths by their use, and Covered the files that those covered.
	Sources map[string][]string `json:"sources"`
	Covered digests             `json:"learnt"`
}

// convert returns a record of an earlier format as one of today's, which shows the same changes.
func convert(encoded []byte, layout Layout) record {
	var old earlierRecord
	if json.Unmarshal(encoded, &old) != nil {
		return unknownRecord(layout)
	}
	locate := func(key string) string { return paths.From(layout.Playbook, key) }
	if old.Format == 0 {
		old.WorkingDir = layout.Working
	}
	r := old.renamed(locate)
	wasLeftOut := layout.leftOutOfFormat2
	if old.Format == 0 {
		written := each(old.Sources["written"], locate)
		wasLeftOut = func(path string) bool { return layout.leftOutOfFormat1(path, written) }
		r.addFormat1(old, locate, layout)
	}
	r.shortenDigests()
	r.dropLeftovers(layout)
	r.addLeftOut(layout, wasLeftOut)
	return r
}

func (r *record) addFormat1(old earlierRecord, locate func(string) string, layout Layout) {
	const exists = "+"
	s, written := r.scanner(layout), each(old.Sources["written"], locate)
	for key, digest := range old.Covered {
		switch path := locate(key); {
		case s.isNamed(path), paths.WithinAny(path, written):
		case digest == disk.Missing:
			r.Paths[path] = Entry{}
		case digest == exists:
			r.Paths[path] = Entry{Kind: cmp.Or(disk.Kind(path), disk.Stale)}
		default:
			r.Paths[path] = Entry{Kind: disk.File, Content: digest}
		}
	}
	for _, use := range []job.Use{job.UseListed, job.UseRole, job.UseTree} {
		for _, key := range old.Sources[string(use)] {
			r.Dirs = append(r.Dirs, Dir{Use: use, Path: locate(key)})
		}
	}
	for _, key := range old.Sources["glob"] {
		r.addGlob(locate(key))
	}
	// That format took a whole directory for the run's, with the inputs in it. Only a file is certain.
	for _, path := range written {
		if disk.Kind(path) == disk.File {
			r.Paths[path] = writtenEntry(disk.Content(path), false)
		}
	}
}

// addGlob adds a listing of each directory that a pattern is matched in.
func (r *record) addGlob(pattern string) {
	for dir := range paths.Glob(filepath.Dir(pattern)) {
		r.Dirs = append(r.Dirs, Dir{Use: job.UseListed, Path: dir, Pattern: filepath.Base(pattern)})
	}
	if _, rest := paths.SplitPattern(filepath.Dir(pattern)); rest != "" {
		r.addGlob(filepath.Dir(pattern))
		for dir := range paths.Glob(filepath.Dir(pattern)) {
			r.Paths[dir] = Entry{Kind: disk.Kind(dir)}
		}
	}
}

func (r *record) shortenDigests() {
	for _, files := range append(slices.Collect(maps.Values(r.Watched)), r.Named) {
		for name, digest := range files {
			files[name] = shorten(digest)
		}
	}
	for path, entry := range r.Paths {
		entry.Content = shorten(entry.Content)
		r.Paths[path] = entry
	}
	for dir, whole := range r.SecretDirs {
		whole.Written = each(whole.Written, shorten)
		r.SecretDirs[dir] = whole
	}
}

var inWorkspace = regexp.MustCompile(`/tf-ansible-\d+(/|$)`)

// dropLeftovers drops what earlier releases recorded by mistake. Behind a linked TMPDIR that is a run's temporary
// files, among them the one with the write-only variables.
func (r *record) dropLeftovers(layout Layout) {
	isLeftover := func(path string) bool {
		isProgram := filepath.Base(path) == "ansible-playbook" && filepath.Base(filepath.Dir(path)) == "bin"
		return inWorkspace.MatchString(path) && !paths.WithinAny(path, layout.OwnDirs()) || isProgram ||
			paths.IsTerragrunts(filepath.Base(path)) || layout.LeadsToPlace(path)
	}
	maps.DeleteFunc(r.Paths, func(path string, _ Entry) bool { return isLeftover(path) })
	maps.DeleteFunc(r.SecretDirs, func(path string, _ SecretDir) bool { return isLeftover(path) })
	r.Dirs = slices.DeleteFunc(r.Dirs, func(dir Dir) bool { return isLeftover(dir.Path) })
	r.Never = slices.DeleteFunc(r.Never, isLeftover)
}

// addLeftOut records, as they are now, the files that an earlier format passed over. They would otherwise be new.
func (r *record) addLeftOut(layout Layout, wasLeftOut func(path string) bool) {
	s := r.scanner(layout)
	for key, file := range s.namedFiles {
		if _, isKnown := r.Named[key]; !isKnown && r.Named != nil && file != s.InputPaths[key] && wasLeftOut(file) {
			r.Named[key] = content(file)
		}
	}
	for pattern, files := range r.Watched {
		for file := range s.watchedFiles(pattern) {
			if _, isKnown := files[file]; !isKnown && wasLeftOut(file) {
				files[file] = content(file)
			}
		}
	}
	for _, dir := range r.Dirs {
		entries, _ := dir.entries() // The next plan reports a directory that cannot be listed.
		for _, path := range entries {
			if _, isKnown := r.Paths[path]; !isKnown && s.decide(path) == counts && wasLeftOut(path) {
				r.Paths[path] = Entry{Kind: disk.Kind(path), Hosts: dir.Hosts}
			}
		}
	}
}

func (l Layout) leftOutOfFormat2(path string) bool {
	isInstalled := !l.InProject(path) && strings.Contains(path, "/site-packages/")
	return l.IsMachines(path) || isInstalled || l.TerraformFile(path) != paths.NotTerraforms ||
		strings.Contains(filepath.Base(path), ".tfstate")
}

var format1SwapFile = regexp.MustCompile(`/\.([^/]*\.)?sw[^./]*(/|$)`)

func (l Layout) leftOutOfFormat1(path string, written []string) bool {
	isNoFile := disk.Kind(path) == disk.Missing || disk.IsEmptyDir(path)
	return isNoFile || paths.WithinAny(path, written) || format1SwapFile.MatchString(path) ||
		l.TerraformFile(path) != paths.NotTerraforms || strings.Contains(filepath.Base(path), ".tfstate")
}
