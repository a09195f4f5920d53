// Package python holds the code that runs inside Ansible and on the hosts. README.md is its map.
package python

import "embed"

// Files are written into each run's workspace.
//
//go:embed *_plugins/*.py site/*.py terraform_ansible/*.py terraform_ansible/*/*.py terraform_ansible/*/*/*.py
var Files embed.FS
