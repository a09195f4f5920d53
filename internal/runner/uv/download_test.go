package uv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// withoutUV takes uv off PATH, and offers an archive on loopback whose uv starts the real one.
func (f *fixture) withoutUV(t *testing.T) (checksum string, downloads *atomic.Int32) {
	t.Helper()
	path, err := exec.LookPath("uv")
	must(t, err)
	t.Setenv("PATH", "")

	var content bytes.Buffer
	zipped := gzip.NewWriter(&content)
	files := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"uvx", "other"}, {"uv", fmt.Sprintf("#!/bin/sh\nexec %q \"$@\"\n", path)}} {
		must(t, files.WriteHeader(&tar.Header{
			Name: archives[platform].name + "/" + file[0], Size: int64(len(file[1])),
		}))
		_, err := files.Write([]byte(file[1]))
		must(t, err)
	}
	must(t, errors.Join(files.Close(), zipped.Close()))

	downloads = new(atomic.Int32)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/"+archives[platform].name+".tar.gz" {
			http.NotFound(w, r)
			return
		}
		downloads.Add(1)
		_, _ = w.Write(content.Bytes())
	}))
	t.Cleanup(mirror.Close)
	f.Env["UV_DOWNLOAD_URL"] = strings.Replace(mirror.URL, "//", "//user:hunter2@", 1)
	return fmt.Sprintf("%x", sha256.Sum256(content.Bytes())), downloads
}

func TestInstall_downloadsUVOnce(t *testing.T) {
	f := newFixture(t)
	checksum, downloads := f.withoutUV(t)
	pinned := archives[platform]
	t.Cleanup(func() { archives[platform] = pinned })
	archives[platform] = archive{pinned.name, checksum}

	f.hasExtra(t, core)
	if !f.hasExtra(t, Requirements{"2.20.3", []string{"extra"}}) || downloads.Load() != 1 {
		t.Errorf("want both installations from one download, and there were %d", downloads.Load())
	}
}

func TestInstall_refusesADownloadThatIsNotThePinnedRelease(t *testing.T) {
	f := newFixture(t)
	checksum, downloads := f.withoutUV(t)
	mirror := f.Env
	for want, env := range map[string]job.Env{
		"has the checksum " + checksum: nil,
		"404 Not Found":                {"UV_DOWNLOAD_URL": mirror["UV_DOWNLOAD_URL"] + "/elsewhere"},
		"not a URL":                    {"UV_DOWNLOAD_URL": mirror["UV_DOWNLOAD_URL"] + "x"},
		"UV_OFFLINE is set":            {"UV_OFFLINE": "True"},
	} {
		f.Env = mirror.With(env)
		_, err := f.Install(t.Context(), core)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
	f.wantInstalls(t, 0)
	if downloads.Load() != 1 {
		t.Errorf("%d downloads, want 1", downloads.Load())
	}
}

func TestReleaseURL(t *testing.T) {
	env, github := job.Env{}, "/astral-sh/uv/releases/download/"+pinnedVersion
	// Each variable takes precedence over those before it.
	for _, step := range [][3]string{
		{"UV_DOWNLOAD_URL", "", "https://github.com" + github},
		{"UV_ASTRAL_MIRROR_URL", "https://a.test/", "https://a.test/github/uv/releases/download/" + pinnedVersion},
		{"UV_INSTALLER_GITHUB_BASE_URL", "https://b.test", "https://b.test" + github},
		{"UV_INSTALLER_GHE_BASE_URL", "https://c.test", "https://c.test" + github},
		{"UV_DOWNLOAD_URL", "https://d.test/uv/\n", "https://d.test/uv"},
	} {
		env[step[0]] = step[1]
		if got := releaseURL(env); got != step[2] {
			t.Errorf("with %v: %s, want %s", env, got, step[2])
		}
	}
}

func TestProxies(t *testing.T) {
	for want, env := range map[string]job.Env{
		"http://all.test":   {"all_proxy": "http://all.test"},
		"http://https.test": {"ALL_PROXY": "http://all.test", "HTTPS_PROXY": "http://https.test"},
		"<nil>":             {"HTTPS_PROXY": "http://https.test", "no_proxy": "mirror.test"},
	} {
		if got, err := proxies(env)(&url.URL{Scheme: "https", Host: "mirror.test"}); fmt.Sprint(got) != want ||
			err != nil {
			t.Errorf("with %v: %v, %v; want %s", env, got, err, want)
		}
	}
}
