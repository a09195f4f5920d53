package transport

import (
	"embed"
	"io/fs"
)

//go:embed python/fast/*.py python/fast/worker/*.py
var files embed.FS

// Python holds the package fast, which runs inside ansible-playbook and sends its own subpackage to the hosts.
var Python, _ = fs.Sub(files, "python") // It only fails for a malformed name.
