package fingerprint

import (
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/filestate"
)

// Sealed is a directory that is tracked whole, by one digest, because a path in it holds a secret.
type Sealed struct {
	Digest string `json:"digest"`
	// Written holds the content of the files in it that runs wrote, which cannot be named either.
	Written []string `json:"written,omitempty"`
	// Ignore holds ignore_files as it was, since no plan can apply it to one digest.
	Ignore []string `json:"ignore,omitempty"`
}

func (s scanner) digestSealed(dir string, sealed Sealed) string {
	ignored := matcher(each(sealed.Ignore, s.path))
	var all strings.Builder
	for _, file := range s.files(dir) {
		content := filestate.Content(file)
		if content == filestate.Unreadable && !ignored(file) {
			return filestate.Unreadable
		}
		if !ignored(file) && !s.isWritten(file) && !slices.Contains(sealed.Written, content) {
			all.WriteString(strings.Join([]string{file[len(dir):], content, filestate.Link(file), "\n"}, "\x00"))
		}
	}
	return filestate.Text(all.String())
}

// withoutSecrets replaces the paths that hold a secret by their nearest directories that do not, sealed.
// earlier holds the directories that were sealed before the run. With keep, they stay so.
func (f Files) withoutSecrets(layout Layout, earlier map[string]Sealed, keep bool) Files {
	f = f.clone()
	s := f.scanner(layout)
	sealed := map[string]Sealed{}
	for key := range earlier {
		if keep {
			sealed[s.path(key)] = Sealed{}
		}
	}
	// seal tells whether a name holds a secret. If the path has changed since the run used it, so has its directory.
	seal := func(name, path string, entry Entry) bool {
		if !s.holdsSecret(name) {
			return false
		}
		dir := s.withoutSecret(filepath.Dir(path))
		next := sealed[dir]
		if entry.Written && entry.Content != "" {
			next.Written = append(next.Written, entry.Content)
		} else if entry.Kind != filestate.Missing && !entry.Written && entry.now(path) != entry {
			next.Digest = filestate.Stale
		}
		sealed[dir] = next
		return true
	}
	file := func(digest string) Entry { return Entry{Kind: filestate.File, Content: digest} }

	maps.DeleteFunc(f.Paths, func(key string, entry Entry) bool { return seal(key, s.path(key), entry) })
	maps.DeleteFunc(f.Named, func(key, digest string) bool {
		_, inside, _ := strings.Cut(key, "/")
		return seal(inside, s.namedPath(key), file(digest))
	})
	for _, digests := range f.Watched {
		maps.DeleteFunc(digests, func(key, digest string) bool { return seal(key, s.path(key), file(digest)) })
	}
	f.Dirs = slices.DeleteFunc(slices.Clone(f.Dirs), func(dir Dir) bool {
		key := filepath.Join(dir.Path, dir.Pattern)
		return seal(key, s.path(key), Entry{})
	})
	f.Never = slices.DeleteFunc(slices.Clone(f.Never), s.holdsSecret)
	f.Configured = slices.DeleteFunc(slices.Clone(f.Configured), s.holdsSecret)
	f.keepUsedHostSets(func(hosts []string) bool { return !slices.ContainsFunc(hosts, s.holdsSecret) })

	s = f.scanner(layout)
	for dir, next := range sealed {
		if _, ok := f.Sealed[s.key(dir)]; ok {
			continue
		}
		for _, file := range s.files(dir) {
			if written := earlier[s.key(dir)].Written; written != nil && slices.Contains(written, filestate.Content(file)) {
				next.Written = append(next.Written, filestate.Content(file))
			}
		}
		slices.Sort(next.Written)
		next.Written, next.Ignore = slices.Compact(next.Written), each(layout.Ignore, s.key)
		if next.Digest == "" {
			next.Digest = s.digestSealed(dir, next)
		}
		if next.Digest == filestate.Unreadable {
			next.Digest = filestate.Stale
		}
		if f.Sealed == nil {
			f.Sealed = map[string]Sealed{}
		}
		f.Sealed[s.key(dir)] = next
	}
	return f
}

// holdsSecret tells whether a key or a name holds a secret. One that happens to be in the name of the home directory,
// as a password may be, was not put there by the run.
func (p project) holdsSecret(name string) bool {
	if p.home != "" && filepath.IsAbs(name) && filestate.Within(name, p.home) {
		name = name[len(p.home):]
	}
	return p.secrets.in(name)
}

// withoutSecret returns a path, or its nearest directory that holds no secret.
func (p project) withoutSecret(path string) string {
	for path != "/" && p.holdsSecret(p.key(path)) {
		path = filepath.Dir(path)
	}
	return path
}

// spellings holds secrets as a playbook may put them into a path, without letter case and punctuation.
type spellings []string

// shortSecret is the length below which a secret has to be a whole word, since it is part of too many.
const shortSecret = 4

func spellingsOf(secrets []string) spellings {
	var all spellings
	for _, secret := range secrets {
		trimmed := []byte(strings.TrimSpace(secret))
		all = append(all, squeezed(secret), squeezed(url.PathEscape(secret)), squeezed(url.QueryEscape(secret)))
		if len(trimmed) >= shortSecret {
			all = append(all, squeezed(base64.StdEncoding.EncodeToString(trimmed)), hex.EncodeToString(trimmed))
		}
		if squeezed(secret) == "" {
			all = append(all, string(trimmed))
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(spelling string) bool { return strings.Trim(spelling, "./") == "" })
}

func (s spellings) in(name string) bool {
	if len(s) == 0 {
		return false
	}
	whole, words := squeezed(name), wordsOf(name)
	return slices.ContainsFunc(s, func(spelling string) bool {
		switch {
		case len(spelling) < shortSecret && squeezed(spelling) != "":
			return whole == spelling || slices.Contains(words, spelling)
		case squeezed(spelling) == "":
			return strings.Contains(name, spelling)
		}
		return strings.Contains(whole, spelling)
	})
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func squeezed(text string) string { return strings.Join(wordsOf(text), "") }
