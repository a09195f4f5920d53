package track

import (
	"errors"
	"fmt"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestAfter_refusesTooManyFilesUnlessTheyAreIgnored(t *testing.T) {
	f := newFixture(t)
	uses := make([]job.FileUse, MaxFiles+1)
	for i := range uses {
		uses[i] = job.FileUse{Use: job.UseLookedAt, Path: f.path(fmt.Sprint("big/", i)), Digest: disk.File}
	}
	var err error
	if f.files, err = f.before().After(Run{Uses: uses}, Files{}); !errors.Is(err, ErrTooManyFiles) {
		t.Errorf("got %v", err)
	}
	f.wantChanged("site.yml")

	f.Ignore = []string{f.path("big/**")}
	f.run(uses)
	f.wantChanged()
	// Nothing shows that they are the same.
	f.Ignore = nil
	f.wantChanged("big/**")
}
