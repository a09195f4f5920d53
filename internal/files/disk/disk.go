// Package disk digests what is at a path now. Package observe uses it when a run first uses a file, and package track
// when it compares. The digests are part of the state format.
package disk

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// The kinds of path, and the digests of what has no content.
const (
	Missing    = ""
	File       = "file"
	Dir        = "dir"
	Other      = "other"
	Unreadable = "?"
	// Stale equals no real digest. It is for a path that changed after the run had used it.
	Stale = "!"
	// No is the digest of a file that is no link, or is not executable.
	No  = "-"
	yes = "+"
)

// Stamp changes whenever a file does. Its times are in nanoseconds.
type Stamp struct{ Size, Modified, Changed int64 }

// Stat returns the kind of what a path leads to, and its stamp.
func Stat(path string) (string, Stamp) {
	info, err := os.Stat(paths.Native(path))
	return kind(info, err), stamp(info)
}

// ChangedSince tells whether a path was written, made or removed after a time. It goes by the time of the last change,
// which unlike the modification time cannot be set.
func ChangedSince(path string, since time.Time) bool {
	for LinkStamp(path) == (Stamp{}) && path != "/" {
		path = filepath.Dir(path)
	}
	_, target := Stat(path)
	return max(LinkStamp(path).Changed, target.Changed) > since.UnixNano()
}

// LinkStamp returns the stamp of a path itself, even if it is a link.
func LinkStamp(path string) Stamp {
	info, _ := os.Lstat(paths.Native(path)) // What is not there has the zero stamp.
	return stamp(info)
}

func stamp(info fs.FileInfo) Stamp {
	if info == nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano(), changeTime(info.Sys().(*syscall.Stat_t))}
}

func kind(info fs.FileInfo, err error) string {
	switch {
	case isMissing(err):
		return Missing
	case err != nil:
		return Unreadable
	case info.Mode().IsRegular():
		return File
	case info.IsDir():
		return Dir
	}
	return Other
}

func isMissing(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.ENOENT || errno == syscall.ENOTDIR || errno == syscall.ENAMETOOLONG ||
		errno == syscall.ELOOP
}

// Kind returns the kind of what a path leads to.
func Kind(path string) string { return kind(os.Stat(paths.Native(path))) }

// Executable tells whether a file's owner may execute it, which is all that git keeps of a mode.
func Executable(path string) string {
	info, err := os.Stat(paths.Native(path))
	switch {
	case err != nil:
		return kind(info, err)
	case info.Mode().IsRegular() && info.Mode()&0o100 != 0:
		return yes
	}
	return No
}

// Link digests where a link points.
func Link(path string) string {
	target, _ := os.Readlink(paths.Native(path)) // What is no link has no target.
	return Target(path, paths.Portable(target))
}

// Target is Link for a target that is known. An absolute one is taken from the link, as in another checkout.
func Target(link, target string) string {
	if target == "" {
		return No
	}
	if relative, err := filepath.Rel(filepath.Dir(link), target); err == nil {
		target = relative
	}
	return Text(target)
}

// ReadError returns the reason why a file cannot be read or a directory cannot be listed, if there is one.
func ReadError(path string) error {
	if Kind(path) == Other {
		return nil
	}
	file, err := os.Open(paths.Native(path))
	if err == nil {
		defer file.Close()
		if Kind(path) == File {
			_, err = file.Read(make([]byte, 1))
		}
	}
	return errors.Unwrap(err) // The end of an empty file wraps nothing.
}

// Text digests a text.
func Text(text string) string {
	sum := sha256.Sum256([]byte(text))
	return short(sum[:])
}

func short(sum []byte) string { return base64.RawURLEncoding.EncodeToString(sum[:12]) }
