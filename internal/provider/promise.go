package provider

import (
	"os"
	"path/filepath"
)

// promise is a file which records a choice of the last plan that state alone does not show, so that the plan
// at apply can repeat it. Nothing else that a provider learns during a plan reaches it there.
type promise string

// The choices.
const (
	keepsResults = ".results"
	keepsTypes   = ".types"
)

func (r *runResource) promise(prior *runConfig, choice string) promise {
	return promise(filepath.Join(r.runner.DataDir, "planned", filepath.Base(prior.id())+choice))
}

// make records a choice. Only a call that is known to be part of a plan can take one back.
// Errors are dropped: a lost promise matters only if something else changes before the apply.
func (p promise) make(planning, chosen bool) {
	if chosen && os.MkdirAll(filepath.Dir(string(p)), 0o755) == nil {
		_ = os.WriteFile(string(p), nil, 0o644)
	} else if planning {
		_ = os.Remove(string(p))
	}
}

func (p promise) made() bool {
	_, err := os.Stat(string(p))
	return err == nil
}

func (r *runResource) forgetPromises(prior *runConfig) {
	r.promise(prior, keepsResults).make(true, false)
	r.promise(prior, keepsTypes).make(true, false)
}
