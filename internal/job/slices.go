package job

// The kinds of event that only a sliced job sends.
const (
	// ListedPlay is sent while the syntax is checked, for each play in order. It sets Hosts to those that it matches.
	ListedPlay Kind = "listed_play"
	// ListedHosts follows the last ListedPlay. It sets Hosts and Groups as Playbook does.
	ListedHosts Kind = "listed_hosts"
	// PlayReached says that a slice waits to start a play. It sets what Play does. In Counts, Failed is the number
	// of the slice's hosts that failed in the play before, and OK that of its other hosts in that play.
	PlayReached Kind = "play_reached"
)

// The channels that the controller of a slice opens. Each takes an empty request, and the reply is a bool.
const (
	// PlayChannel is answered when all slices have sent PlayReached, with whether to run the play.
	PlayChannel = "play"
	// HaltChannel is answered if a slice meets something that stops the whole run.
	HaltChannel = "halt"
)
