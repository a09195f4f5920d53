package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// ConfigIn returns the path of the folder's ansible.cfg, or "" when it has none.
func ConfigIn(dir string) string {
	path := filepath.Join(dir, "ansible.cfg")
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}

// DefaultWorkingDir returns the first of the playbook's folder, its parent and root that holds an ansible.cfg,
// or else the playbook's folder.
func DefaultWorkingDir(playbookDir, root string) string {
	for _, dir := range []string{playbookDir, filepath.Dir(playbookDir), root} {
		// Anybody can leave a file in a shared folder such as /tmp, and a configuration can run code.
		if info, err := os.Stat(dir); err == nil && info.Mode()&os.ModeSticky == 0 && ConfigIn(dir) != "" {
			return dir
		}
	}
	return playbookDir
}

// ConfiguredInventory returns the inventory sources that ansible.cfg or the environment names.
func (s Session) ConfiguredInventory(ctx context.Context) ([]string, error) {
	out, err := s.Output(ctx, "ansible-config", "dump", "--format=json")
	if err != nil {
		return nil, err
	}
	var settings []struct {
		Name  string
		Value json.RawMessage
	}
	if err := json.Unmarshal([]byte(out), &settings); err != nil {
		return nil, fmt.Errorf("reading the output of ansible-config: %w", err)
	}
	var sources []string
	for _, setting := range settings {
		if setting.Name == "DEFAULT_HOST_LIST" {
			err = json.Unmarshal(setting.Value, &sources)
		}
	}
	return sources, err
}
