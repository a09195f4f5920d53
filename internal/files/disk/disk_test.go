package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// State holds these. If they change, every user's playbook runs again.
func TestDigestsAreThoseOfTheFirstRelease(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a")
	must(t, os.WriteFile(file, []byte("a"), 0o644))
	if text, content := Text("a"), Content(file); text != "ypeBEsobvcr6wjGz" || content != text {
		t.Errorf("got %q and %q", text, content)
	}
}

func TestContent_noticesAnEditThatKeepsTheSizeAndTheTime(t *testing.T) {
	file, long := filepath.Join(t.TempDir(), "a"), time.Now().Add(-time.Hour)
	for i := range 20 {
		text := fmt.Sprintf("%02d", i)
		must(t, errors.Join(os.WriteFile(file, []byte(text), 0o644), os.Chtimes(file, long, long)))
		if i%5 == 0 {
			time.Sleep(30 * time.Millisecond) // Now the digest is kept.
		}
		if Content(file) != Text(text) {
			t.Fatalf("edit %d was missed", i)
		}
	}
}

func TestChangedSince_isNotMisledByAModificationTime(t *testing.T) {
	file, future := filepath.Join(t.TempDir(), "a"), time.Now().Add(time.Hour)
	must(t, errors.Join(os.WriteFile(file, nil, 0o644), os.Chtimes(file, future, future)))
	if ChangedSince(file, time.Now().Add(time.Minute)) || !ChangedSince(file, time.Now().Add(-time.Minute)) {
		t.Error("the time of the last change is wrong")
	}
}
