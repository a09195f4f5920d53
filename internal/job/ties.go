package job

// Tie is something in a playbook's files that makes one host's result depend on other hosts.
// Its JSON is part of the state format.
type Tie struct {
	// Name is the variable or the keyword, such as groups or run_once.
	Name  string `json:"name"`
	File  string `json:"file"`
	Line  int    `json:"line,omitempty"`
	Reach Reach  `json:"reach"`
	// Hosts are those that the tie binds. Nil means all.
	Hosts []string `json:"hosts,omitempty"`
}

// IsSame tells whether two ties are by the same name in the same file.
func (t Tie) IsSame(other Tie) bool { return t.Name == other.Name && t.File == other.File }

// Reach says when the hosts of a tie must be in a run.
type Reach string

const (
	// OnInventoryChange is for hosts that read the inventory: they run when any host is added or changed.
	OnInventoryChange Reach = "inventory"
	// Together is for hosts that work as one: all of them run if any does.
	Together Reach = "together"
)
