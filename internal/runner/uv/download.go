package uv

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// pinnedVersion is the release of uv that is downloaded when there is none on PATH.
const pinnedVersion = "0.12.5"

// archive is one of that release's files.
type archive struct{ name, sha256 string }

// archives holds the release for each platform. The musl builds are static, so they run with glibc too.
// The checksums are those in src/download/checksum/known-checksums.json of github.com/astral-sh/setup-uv.
var archives = map[string]archive{
	"linux/amd64": {
		"uv-x86_64-unknown-linux-musl", "a4742988791c9aeae68c78150d6cba762062ad2a47e53738c2779d2b596bfcdb",
	},
	"linux/arm64": {
		"uv-aarch64-unknown-linux-musl", "8767a0e77f2cd45436401b1b42bf7e9ed5a4a91a74a5305d6fe93249d0f6dbc5",
	},
	"darwin/amd64": {"uv-x86_64-apple-darwin", "b3b2137477cf96c9686ebfb71524614cec780c673fd73e59bce099aef02e70e8"},
	"darwin/arm64": {"uv-aarch64-apple-darwin", "5bb0e5fe008a773c3dbcb97ff79cd89e1241464fe9d2f986d52ad8f1b037bd62"},
}

const (
	platform        = runtime.GOOS + "/" + runtime.GOARCH
	maxArchiveBytes = 128 << 20
	downloadTimeout = 10 * time.Minute
	answerTimeout   = 30 * time.Second
)

// program returns the path of the uv on PATH, or else of the pinned release, which it downloads once.
func (in Installer) program(ctx context.Context, cacheDir string) (string, error) {
	if path, err := exec.LookPath("uv"); err == nil {
		return path, nil
	}
	release, isBuilt := archives[platform]
	if !isBuilt {
		return "", fmt.Errorf("uv is not on PATH, and the provider cannot download it for %s; install uv", platform)
	}
	path := filepath.Join(cacheDir, release.name+"-"+pinnedVersion)
	unlock, err := in.lock(ctx, path)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := in.download(ctx, release, path); err != nil {
		return "", fmt.Errorf("uv is not on PATH, and could not be downloaded: %w. Install uv, "+
			"or set UV_DOWNLOAD_URL to a mirror of the files of its release %s", err, pinnedVersion)
	}
	return path, nil
}

func (in Installer) download(ctx context.Context, release archive, path string) error {
	if slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(in.Env["UV_OFFLINE"])) {
		return errors.New("UV_OFFLINE is set")
	}
	address, err := url.Parse(releaseURL(in.Env) + "/" + release.name + ".tar.gz")
	if err != nil {
		return errors.New("the mirror's address is not a URL") // The parser's error would show a password in it.
	}
	in.Report("downloading uv " + pinnedVersion)
	content, err := get(ctx, address, in.Env)
	if err != nil {
		return err
	}
	if found := fmt.Sprintf("%x", sha256.Sum256(content)); found != release.sha256 {
		return fmt.Errorf("%s has the checksum %s, and should have %s", address.Redacted(), found, release.sha256)
	}
	return unpack(content, release.name+"/uv", path)
}

// releaseURL returns where the release's files are. The variables are those of uv's own installer.
func releaseURL(env job.Env) string {
	setting := func(name string) string { return strings.TrimRight(strings.TrimSpace(env[name]), "/") }
	github := cmp.Or(setting("UV_INSTALLER_GHE_BASE_URL"), setting("UV_INSTALLER_GITHUB_BASE_URL"))
	switch {
	case setting("UV_DOWNLOAD_URL") != "":
		return setting("UV_DOWNLOAD_URL")
	case github == "" && setting("UV_ASTRAL_MIRROR_URL") != "":
		return setting("UV_ASTRAL_MIRROR_URL") + "/github/uv/releases/download/" + pinnedVersion
	}
	return cmp.Or(github, "https://github.com") + "/astral-sh/uv/releases/download/" + pinnedVersion
}

// proxies reads the variables as uv does. Go's own reading lacks ALL_PROXY and the provider's environment.
func proxies(env job.Env) func(*url.URL) (*url.URL, error) {
	setting := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(setting("HTTP_PROXY"), setting("ALL_PROXY")),
		HTTPSProxy: cmp.Or(setting("HTTPS_PROXY"), setting("ALL_PROXY")),
		NoProxy:    setting("NO_PROXY"),
	}
	return config.ProxyFunc()
}

func get(ctx context.Context, address *url.URL, env job.Env) ([]byte, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	defer transport.CloseIdleConnections()
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxies(env)(request.URL) }
	// A mirror may call the archive gzip-encoded, and it must still arrive as it is.
	transport.ResponseHeaderTimeout, transport.DisableCompression = answerTimeout, true
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: transport, Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address.Redacted(), response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxArchiveBytes))
}

// unpack saves one program of a .tar.gz. The file gets its name only when it is complete.
func unpack(content []byte, name, path string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	files := tar.NewReader(unzipped)
	for header := new(tar.Header); header.Name != name; {
		if header, err = files.Next(); err != nil {
			return fmt.Errorf("looking for %s in the archive: %w", name, err)
		}
	}
	// A child that is forked while the file is open would keep it busy, and then it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path+".partial", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, files)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
