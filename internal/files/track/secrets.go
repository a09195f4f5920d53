package track

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// SecretDir is a directory that is tracked whole, by one digest, because a path in it holds a secret.
type SecretDir struct {
	Digest string `json:"digest"`
	// Written holds the content of the files in it that runs wrote, which cannot be named either.
	Written []string `json:"written,omitempty"`
	// Ignore holds ignore_files as it was, since no plan can apply it to one digest.
	Ignore []string `json:"ignore,omitempty"`
}

func (s scanner) digestSecretDir(dir string, whole SecretDir) string {
	ignored := paths.Matcher(whole.Ignore)
	var all strings.Builder
	for file := range s.files(dir) {
		digest := disk.Content(file)
		if digest == disk.Unreadable && !ignored(file) {
			return disk.Unreadable
		}
		if !ignored(file) && !s.isWritten(file) && !slices.Contains(whole.Written, shorten(digest)) {
			all.WriteString(strings.Join([]string{file[len(dir):], digest, disk.Link(file), "\n"}, "\x00"))
		}
	}
	return disk.Text(all.String())
}

// withoutSecrets replaces the paths that hold a secret by their nearest directories that do not, each as a SecretDir.
// earlier holds those from before the run. With keep, they stay.
func (r record) withoutSecrets(layout Layout, earlier map[string]SecretDir, keep bool) record {
	r = r.clone()
	s := r.scanner(layout)
	secretDirs := map[string]SecretDir{}
	for dir := range earlier {
		if keep {
			secretDirs[dir] = SecretDir{}
		}
	}
	// replace tells whether a name holds a secret. If the path has changed since the run used it, so has its directory.
	replace := func(name, path string, entry Entry) bool {
		if !s.secrets.In(name) {
			return false
		}
		dir := s.withoutSecret(filepath.Dir(path))
		next := secretDirs[dir]
		if entry.Written && entry.Content != "" {
			next.Written = append(next.Written, entry.Content)
		} else if entry.Kind != disk.Missing && !entry.Written && entry.now(path) != entry {
			next.Digest = disk.Stale
		}
		secretDirs[dir] = next
		return true
	}
	file := func(digest string) Entry { return Entry{Kind: disk.File, Content: digest} }

	maps.DeleteFunc(r.Paths, func(path string, entry Entry) bool { return replace(s.Key(path), path, entry) })
	maps.DeleteFunc(r.Named, func(key, digest string) bool {
		_, inside, _ := strings.Cut(key, "/")
		return replace(inside, s.namedPath(key), file(digest))
	})
	for _, files := range r.Watched {
		maps.DeleteFunc(files, func(path, digest string) bool { return replace(s.Key(path), path, file(digest)) })
	}
	r.Dirs = slices.DeleteFunc(r.Dirs, func(dir Dir) bool {
		path := filepath.Join(dir.Path, dir.Pattern)
		return replace(s.Key(path), path, Entry{})
	})
	r.Never = slices.DeleteFunc(r.Never, s.holdsSecret)
	r.keepUsedHostSets(func(hosts []string) bool { return !slices.ContainsFunc(hosts, s.secrets.In) })

	s = r.scanner(layout)
	for dir, next := range secretDirs {
		if _, ok := r.SecretDirs[dir]; ok {
			continue
		}
		for file := range s.files(dir) {
			if written := earlier[dir].Written; written != nil && slices.Contains(written, content(file)) {
				next.Written = append(next.Written, content(file))
			}
		}
		next.Written, next.Ignore = sortedSet(next.Written), layout.Ignore
		if next.Digest == "" {
			next.Digest = s.digestSecretDir(dir, next)
		}
		if next.Digest == disk.Unreadable {
			next.Digest = disk.Stale
		}
		r.SecretDirs[dir] = next
	}
	return r
}

// holdsSecret tells whether a path's key holds a secret. One that happens to be in the name of the project's directory
// or the home, as a password may be, was not put there by the run.
func (s scanner) holdsSecret(path string) bool { return s.secrets.In(s.Key(path)) }

// withoutSecret returns a path, or its nearest directory that holds no secret.
func (s scanner) withoutSecret(path string) string {
	for path != "/" && s.holdsSecret(path) {
		path = filepath.Dir(path)
	}
	return path
}
