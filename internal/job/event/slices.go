package event

// Only a sliced job sends these events.

// ListedPlay is sent while the syntax is checked, for each play in order, with the hosts that it matches.
type ListedPlay struct{ Hosts []string }

// ListedHosts follows the last ListedPlay, with what PlaybookStarted would have.
type ListedHosts struct{ Hosts, Groups []string }

// PlayReached says that a slice waits to start a play.
type PlayReached struct {
	Play PlayStarted
	// These count the slice's hosts in the play before.
	OKBefore     int `json:"ok_before"`
	FailedBefore int `json:"failed_before"`
}

func (ListedPlay) isEvent()  {}
func (ListedHosts) isEvent() {}
func (PlayReached) isEvent() {}
