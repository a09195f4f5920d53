package converge

import (
	"slices"
	"strings"
)

// These environment variables name runs, by name or by id, or all of them.
const (
	// RerunVariable names those that are to run once more.
	RerunVariable = "TF_ANSIBLE_RERUN"
	// DriftVariable names those that this plan checks for drift.
	DriftVariable = "TF_ANSIBLE_DRIFT"
)

// AllRuns stands for every run in such a variable.
const AllRuns = "all"

// Lists tells whether the value of such a variable holds any of the names.
func Lists(value string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(value, ","), func(listed string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return name != "" && strings.EqualFold(strings.TrimSpace(listed), strings.TrimSpace(name))
		})
	})
}
