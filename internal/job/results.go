package job

// Step is one turn of a set_stats task. It is the same on every host and in every run, and is part of the state format.
type Step struct {
	Play int    `json:"play"`
	Task string `json:"task"`
	// Once is run_once.
	Once bool `json:"once,omitempty"`
}

// Counts are a host's line in Ansible's recap.
type Counts struct {
	OK, Changed, Skipped, Failed, Unreachable, Rescued, Ignored int
}

const (
	// CutMark stands where a long text lost its middle or its end. A part of a secret may stand beside it.
	CutMark = "\uE000cut\uE000"
	// MaxOutputBytes is the most that a run's outputs may hold, as JSON.
	MaxOutputBytes = 4 << 20
)
