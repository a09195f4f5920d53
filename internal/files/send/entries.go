package send

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const chunkBytes = 256 << 10

// entry is a file, a directory or a link as it crosses the stream. A regular file's content follows in chunks, of
// which the last is empty. Unlike a tar archive, this can carry a removal, an error, and a file that grows meanwhile.
type entry struct {
	// Path is empty in the last entry, which holds the sender's Error if it has one.
	Path, Error string
	Mode        fs.FileMode
	Modified    time.Time
	Target      string
	Removed     bool
}

type writer struct {
	buffer  *bufio.Writer
	encoder *gob.Encoder
	chunk   []byte
}

// writeEntries sends what write adds, and then its error.
func writeEntries(w io.Writer, write func(writer) error) error {
	buffer := bufio.NewWriterSize(w, chunkBytes)
	out := writer{buffer, gob.NewEncoder(buffer), make([]byte, chunkBytes)}
	var last entry
	if err := write(out); err != nil {
		last.Error = err.Error()
	}
	return errors.Join(out.encoder.Encode(last), buffer.Flush())
}

// add sends a path, unless it is gone. A link gets the target, if there is one, in place of its own.
func (w writer) add(path string, info fs.FileInfo, target string) (err error) {
	e := entry{Path: path, Mode: info.Mode(), Modified: info.ModTime(), Target: target}
	var file *os.File
	switch {
	case e.Mode.IsRegular():
		file, err = os.Open(path)
	case e.Mode&fs.ModeSymlink != 0 && target == "":
		e.Target, err = os.Readlink(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if file == nil {
		return w.encoder.Encode(e)
	}
	defer file.Close()
	for err = w.encoder.Encode(e); err == nil; {
		size, readErr := file.Read(w.chunk)
		err = w.encoder.Encode(w.chunk[:size])
		if size == 0 && readErr != io.EOF {
			return readErr
		} else if size == 0 {
			break
		}
	}
	return err
}

// readEntries calls take for each entry. take need not read the content.
func readEntries(r io.Reader, take func(e entry, content io.Reader) error) error {
	decoder := gob.NewDecoder(r)
	for {
		var e entry
		switch err := decoder.Decode(&e); {
		case err != nil:
			return fmt.Errorf("the files were cut short: %w", err)
		case e.Error != "":
			return errors.New(e.Error)
		case e.Path == "":
			return nil
		}
		content := &chunks{decoder: decoder, ended: e.Removed || !e.Mode.IsRegular()}
		if err := take(e, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
}

// chunks reads one file's content.
type chunks struct {
	decoder *gob.Decoder
	rest    []byte
	ended   bool
}

func (c *chunks) Read(into []byte) (int, error) {
	if len(c.rest) == 0 && !c.ended {
		if err := c.decoder.Decode(&c.rest); err != nil {
			return 0, fmt.Errorf("a file was cut short: %w", err)
		}
		c.ended = len(c.rest) == 0
	}
	if c.ended {
		return 0, io.EOF
	}
	size := copy(into, c.rest)
	c.rest = c.rest[size:]
	return size, nil
}

// place is a path in a root.
type place struct {
	root *os.Root
	path string
}

func (p place) name() string {
	name, _ := filepath.Rel(p.root.Name(), p.path) // Both are absolute.
	return name
}

func openRoot(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// create makes the entry at a place where nothing is, or where a directory is if the entry is one.
func (e entry) create(at place, content io.Reader) error {
	root, name := at.root, at.name()
	switch {
	case e.Mode.IsDir():
		return root.MkdirAll(name, e.Mode.Perm()|0o700)
	case !e.Mode.IsRegular():
		return root.Symlink(e.Target, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(e.Mode.Perm()), file.Close(), root.Chtimes(name, time.Time{}, e.Modified))
}

// unchanged tells whether two looks at a path saw the same thing. A directory's entries do not count.
func unchanged(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return before.Mode() == now.Mode() && os.SameFile(before, now) &&
		(now.IsDir() || before.Size() == now.Size() && before.ModTime().Equal(now.ModTime()))
}

// Send writes the selected files, for Receive.
func (s *Selection) Send(w io.Writer) error {
	return writeEntries(w, func(out writer) error {
		for _, path := range slices.Sorted(maps.Keys(s.sent)) {
			if err := out.add(path, s.sent[path], s.links[path]); err != nil {
				return err
			}
		}
		return nil
	})
}
