package converge

import "slices"

// keepsOutputs applies stable_outputs: it tells whether the plan of a rerun shows the outputs as they are.
// provider/stable_outputs.go deals with a run that then gives others.
func (s Situation) keepsOutputs(reasons []Reason, replaced map[string]bool) bool {
	hasSucceeded := s.Last.Phase() == Tracked && !s.Last.SucceededAt.IsZero()
	hasOtherFiles := slices.Contains(subjects(reasons, InputChanged), "output_files")
	hasOtherMachine := slices.ContainsFunc(s.Last.Memory.Hosts, func(host HostMemory) bool {
		return host.Known && replaced[host.Name] && host.RenamedFrom == ""
	})
	return s.Spec.StableOutputs && hasSucceeded && !hasOtherFiles && !hasOtherMachine
}
