package transport

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Stats tells how much of a run took the fast path.
type Stats struct {
	// Sessions counts the workers that were started.
	Sessions int
	// Modules counts the module runs that workers served, and Become those of them that ran under sudo.
	Modules, Become int
	// Fallbacks counts the commands and transfers that went through plain ssh, by reason.
	Fallbacks map[string]int
}

func (s Stats) String() string {
	var reasons []string
	total := 0
	for _, reason := range slices.Sorted(maps.Keys(s.Fallbacks)) {
		total += s.Fallbacks[reason]
		reasons = append(reasons, fmt.Sprintf("%s: %d", reason, s.Fallbacks[reason]))
	}
	text := fmt.Sprintf("%d modules ran fast (%d with become) in %d sessions; %d commands fell back to ssh",
		s.Modules, s.Become, s.Sessions, total)
	if total > 0 {
		text += " (" + strings.Join(reasons, "; ") + ")"
	}
	return text
}
