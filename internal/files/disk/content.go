package disk

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// digested holds a *digest by path, so that a plan reads a file once, however many runs use it.
var digested sync.Map

// digest is of a file's content, and holds for as long as the file is as info has it.
type digest struct {
	mu   sync.Mutex
	info fs.FileInfo
	text string
}

// Content digests a file. For anything else it returns the kind: opening a pipe or a device could block.
func Content(path string) string {
	info, err := os.Stat(paths.Native(path))
	if kind := kind(info, err); kind != File {
		return kind
	}
	stored, isKnown := digested.Load(path)
	if !isKnown {
		stored, _ = digested.LoadOrStore(path, new(digest))
	}
	d := stored.(*digest)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.info != nil && os.SameFile(d.info, info) && stamp(d.info) == stamp(info) {
		return d.text
	}
	d.info = nil
	if nextEditShows(stamp(info)) {
		d.info = info
	}
	if d.text = hashFile(path); d.text == Unreadable {
		d.info = nil
	}
	return d.text
}

// nextEditShows tells whether an edit from now on is sure to give a file another stamp. Two edits within one tick of
// the file system's clock do not, and on some that tick is two seconds.
func nextEditShows(s Stamp) bool {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.Changed)) > tick
}

func hashFile(path string) string {
	file, err := os.Open(paths.Native(path))
	if err != nil {
		return Unreadable
	}
	defer file.Close()
	hash := sha256.New()
	// Hiding the file's other methods makes the copy use this buffer, and not a larger one for each file.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, make([]byte, 8<<10)); err != nil {
		return Unreadable
	}
	return short(hash.Sum(nil))
}
