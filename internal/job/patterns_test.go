package job

import (
	"slices"
	"testing"
)

func TestLimitTerms(t *testing.T) {
	got := LimitTerms([]string{"web:&prod:!web-1", " db[0:2] ", "!::1", "~a:b"})
	if want := []string{"web", "&prod", "!web-1", "db[0:2]", "!::1", "~a:b"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
