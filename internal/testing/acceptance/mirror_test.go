package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// mirrorFiles repacks the Ansible on PATH, and its Python, as what uv downloads. It does so once for all tests.
var mirrorFiles = sync.OnceValues(func() (files struct{ dir, version string }, err error) {
	about, err := exec.Command("ansible-playbook", "--version").Output()
	python := regexp.MustCompile(`(?m)python version = .*\((/[^()]*)\)$`).FindSubmatch(about)
	if python == nil {
		return files, fmt.Errorf("ansible-playbook --version names no Python (%v): %s", err, about)
	}
	files.dir = filepath.Join(filepath.Dir(providerBinary), "mirror")
	out, err := exec.Command(string(python[1]), "testdata/make_mirror.py", files.dir).CombinedOutput()
	if err != nil {
		return files, fmt.Errorf("make_mirror.py: %w\n%s", err, out)
	}
	files.version = strings.TrimSpace(string(out))
	return files, nil
})

// mirror serves a Python and a package index on loopback.
type mirror struct {
	*httptest.Server
	// version is that of its ansible-core.
	version  string
	requests atomic.Int32
	// onWheel, if it is set, is called before a wheel is served.
	onWheel atomic.Pointer[func(*http.Request)]
}

// withoutAnsible leaves the project a PATH with nothing but OpenSSH, a shell and these programs, and points uv at a
// mirror.
func (p *project) withoutAnsible(programs ...string) *mirror {
	p.t.Helper()
	files, err := mirrorFiles()
	must(p.t, err)
	pythons, err := os.ReadFile(filepath.Join(files.dir, "pythons.json"))
	must(p.t, err)
	m := &mirror{version: files.version}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		if onWheel := m.onWheel.Load(); onWheel != nil && strings.HasSuffix(r.URL.Path, ".whl") {
			(*onWheel)(r)
		}
		if r.URL.Path == "/pythons.json" {
			fmt.Fprint(w, strings.ReplaceAll(string(pythons), "MIRROR", "http://"+r.Host))
		} else {
			http.FileServer(http.Dir(files.dir)).ServeHTTP(w, r)
		}
	}))
	p.t.Cleanup(m.Close)

	bin := p.t.TempDir()
	for _, program := range append(programs, "sh", "ssh", "ssh-keygen", "scp", "sftp") {
		path, err := exec.LookPath(program)
		must(p.t, err)
		must(p.t, os.Symlink(path, filepath.Join(bin, program)))
	}
	p.env = append(p.env, "PATH="+bin, ownCache, "UV_NO_CONFIG=1", "UV_HTTP_RETRIES=0", "UV_DOWNLOAD_URL="+m.URL,
		"UV_DEFAULT_INDEX="+m.URL+"/simple", "UV_PYTHON_DOWNLOADS_JSON_URL="+m.URL+"/pythons.json")
	return m
}

// provider returns a provider block that installs the mirror's ansible-core.
func (m *mirror) provider() string {
	return fmt.Sprintf("provider \"ansible\" {\n  ansible_version = %q\n}\n", m.version)
}
