package ansible

import (
	"context"
	"encoding/json"
	"fmt"
)

// ConfiguredInventory returns the inventory sources that ansible.cfg or the environment names.
func (p Programs) ConfiguredInventory(ctx context.Context) ([]string, error) {
	out, err := p.Output(ctx, "ansible-config", "dump", "--format=json")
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
