package controller

import (
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

func TestForks_followTheCoresAndTheLimitOnOpenFiles(t *testing.T) {
	for _, c := range []struct{ cores, descriptors, want int }{
		{1, 4096, 16}, {2, 4096, 16}, {3, 4096, 24}, {4, 4096, 32}, {8, 4096, 64}, {96, 4096, 64},
		{8, 256, 24}, {8, 64, 1},
	} {
		if got := forksFor(c.cores, c.descriptors); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestForks_haveNoDefaultOnceAnOptionSetsThem(t *testing.T) {
	for _, options := range []job.Options{
		{Forks: 3}, {ExtraArgs: []string{"-f3"}}, {ExtraArgs: []string{"--forks", "3"}},
	} {
		if got := defaultForks(options); got != 0 {
			t.Errorf("%+v: got %d", options, got)
		}
	}
	if got := defaultForks(job.Options{ExtraArgs: []string{"--flush-cache"}}); got == 0 {
		t.Error("--flush-cache was taken for the forks")
	}
}
