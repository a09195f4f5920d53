package controller

// adoptOrphans only runs work: on macOS, a process cannot adopt orphans.
func adoptOrphans(work func() error) error { return work() }
