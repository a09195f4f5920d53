package uv

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// fixture is an installer for the real uv, with an index on loopback. The index has three tiny packages, ansible-core,
// extra and cryptography; the acceptance tests install the real ansible-core.
type fixture struct {
	Installer
	index *httptest.Server

	mu       sync.Mutex
	progress []string
	// onWheel is called before a wheel is served.
	onWheel func()
}

var core = Requirements{Version: "2.20.3"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	if _, err := exec.LookPath("uv"); err != nil {
		t.Fatalf("%v: run the tests with `make test`, which installs it", err)
	}
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	must(t, err)
	f := &fixture{onWheel: func() {}}
	f.index = httptest.NewServer(http.HandlerFunc(f.serve))
	t.Cleanup(f.index.Close)
	f.Installer = Installer{
		Dir: t.TempDir(),
		Env: job.Env{
			"HOME": filepath.Join(t.TempDir(), "Zoë's home"), "PATH": os.Getenv("PATH"), "UV_NO_CONFIG": "1",
			"UV_PYTHON": string(python), "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "0",
			"UV_DEFAULT_INDEX": f.index.URL, "UV_DOWNLOAD_URL": f.index.URL,
		},
		Report: func(line string) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.progress = append(f.progress, line)
		},
	}
	return f
}

func (f *fixture) serve(w http.ResponseWriter, r *http.Request) {
	name, file, _ := strings.Cut(strings.Trim(r.URL.Path, "/"), "/")
	module := strings.ReplaceAll(name, "-", "_")
	switch {
	case name != "ansible-core" && name != "extra" && name != "cryptography":
		http.NotFound(w, r)
	case file == "":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<a href="%s-2.20.3-py3-none-any.whl">wheel</a>`, module)
		if name == "cryptography" { // As on an Intel Mac, its newest release has no wheel for this machine.
			fmt.Fprint(w,
				`<a href="cryptography-49.0.tar.gz">source</a> <a href="cryptography-49.0-py3-none-win32.whl">wheel</a>`)
		}
	default:
		f.mu.Lock()
		onWheel := f.onWheel
		f.mu.Unlock()
		onWheel()
		writeWheel(w, name, module)
	}
}

func writeWheel(w io.Writer, name, module string) {
	wheel, info := zip.NewWriter(w), module+"-2.20.3.dist-info/"
	defer wheel.Close()
	for path, content := range map[string]string{
		module + ".py": "import importlib.util\ndef main(): " +
			"print(bool(importlib.util.find_spec('extra')))\n",
		info + "METADATA":         "Metadata-Version: 2.1\nName: " + name + "\nVersion: 2.20.3\n",
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": "[console_scripts]\n" + module + " = " + module + ":main\n",
		info + "RECORD":           "",
	} {
		file, _ := wheel.Create(path)
		_, _ = io.WriteString(file, content)
	}
}

func (f *fixture) setOnWheel(onWheel func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onWheel = onWheel
}

func (f *fixture) wantInstalls(t *testing.T, want int) {
	t.Helper()
	if got := strings.Count(strings.Join(f.progress, "\n"), "installing ansible-core 2.20.3"); got != want {
		t.Errorf("%d installations, want %d: %q", got, want, f.progress)
	}
}

// hasExtra installs, and asks the installed program whether the package extra is beside it.
func (f *fixture) hasExtra(t *testing.T, wanted Requirements) bool {
	t.Helper()
	binDir, err := f.Install(t.Context(), wanted)
	must(t, err)
	out, err := exec.Command(filepath.Join(binDir, "ansible_core")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out) == "True\n"
}

func TestInstall_isCachedByItsInputs(t *testing.T) {
	f := newFixture(t)
	if f.hasExtra(t, core) || !f.hasExtra(t, Requirements{"2.20.3", []string{"extra", "ansible-core"}}) {
		t.Error("extra should be in the second installation alone")
	}
	if !slices.ContainsFunc(f.progress, func(line string) bool { return strings.HasPrefix(line, "uv: Resolved") }) {
		t.Errorf("no progress from uv in %q", f.progress)
	}

	f.index.Close()
	t.Setenv("PATH", "")
	if f.hasExtra(t, core) || !f.hasExtra(t, Requirements{"v2.20.3\n", []string{"ansible-core", " extra", "extra"}}) {
		t.Error("extra should still be in the second installation alone")
	}
	f.wantInstalls(t, 2)
}

func TestInstall_tenAtOnceInstallOnce(t *testing.T) {
	f := newFixture(t)
	dirs, errs := make([]string, 10), make([]error, 10)
	var runs sync.WaitGroup
	for i := range dirs {
		runs.Go(func() { dirs[i], errs[i] = f.Install(t.Context(), core) })
	}
	runs.Wait()
	must(t, errors.Join(errs...))
	if len(slices.Compact(dirs)) != 1 {
		t.Errorf("the runs got different installations: %q", dirs)
	}
	f.wantInstalls(t, 1)
}

func TestInstall_stopsWhenToldAndStartsAfreshLater(t *testing.T) {
	f := newFixture(t)
	ctx, stop := context.WithCancelCause(t.Context())
	cause := errors.New("interrupted")
	f.setOnWheel(func() { stop(cause) })
	if _, err := f.Install(ctx, core); !errors.Is(err, cause) {
		t.Fatalf("got %v, want %v", err, cause)
	}
	f.hasExtra(t, core)
	f.wantInstalls(t, 2)
}

func TestInstall_replacesAnInstallationThatIsNotWhole(t *testing.T) {
	f := newFixture(t)
	for _, lost := range []string{
		completeFile, programsDir + "/python", programsDir + "/ansible_core", "ansible-core/pyvenv.cfg",
	} {
		binDir, err := f.Install(t.Context(), core)
		must(t, err)
		must(t, os.Remove(filepath.Join(binDir, "../..", lost)))
		f.hasExtra(t, core)
		if _, err := os.Stat(binDir); err == nil {
			t.Errorf("the installation without %s is still there", lost)
		}
	}
	f.wantInstalls(t, 5)
}

func TestInstall_buildsNoCryptography(t *testing.T) {
	f := newFixture(t)
	binDir, err := f.Install(t.Context(), Requirements{Version: core.Version, Packages: []string{"cryptography"}})
	must(t, err)
	if found, _ := filepath.Glob(binDir + "/../lib/*/site-packages/cryptography-2.20.3.dist-info"); found == nil {
		t.Error("the release that has a wheel is not installed")
	}
}

func TestInstall_failureGivesTheReason(t *testing.T) {
	f := newFixture(t)
	withPassword := strings.Replace(f.index.URL, "//", "//user:hunter2@", 1)
	for want, wanted := range map[string]Requirements{
		"no version of ansible-core==2.19.99": {Version: "2.19.99"},
		"bto3 was not found":                  {"2.20.3", []string{"bto3"}},
		"404": {
			"2.20.3", []string{"gone @ " + withPassword + "/gone/gone-1-py3-none-any.whl"},
		},
	} {
		_, err := f.Install(t.Context(), wanted)
		if text := strings.Join(strings.Fields(fmt.Sprint(err)), " "); !strings.Contains(text, want) ||
			strings.Contains(text, "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}

	f.Env["HOME"] = "/dev/null"
	if _, err := f.Install(t.Context(), core); !strings.Contains(fmt.Sprint(err), "set HOME or XDG_CACHE_HOME") {
		t.Errorf("with a home that cannot be written: %v", err)
	}
}
