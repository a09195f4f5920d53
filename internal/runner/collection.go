package runner

import (
	"os"
	"regexp"
)

var (
	collectionPlaybookName = regexp.MustCompile(`^[A-Za-z_]\w*\.[A-Za-z_]\w*(\.\w+)+$`)
	// Such as site.prod.yml, which names no playbook in a collection site.prod.
	fileWithTwoDots = regexp.MustCompile(`(?i)^\w+\.\w+\.ya?ml$`)
)

// namesCollection tells whether a playbook has the form namespace.collection.name.
func namesCollection(playbook string) bool {
	return collectionPlaybookName.MatchString(playbook) && !fileWithTwoDots.MatchString(playbook)
}

// isCollectionPlaybook tells whether a playbook is one of a collection. A file of that name takes precedence.
func (r *Runner) isCollectionPlaybook(playbook string) bool {
	if !namesCollection(playbook) {
		return false
	}
	info, err := os.Stat(r.Abs(playbook))
	return err != nil || info.IsDir()
}

// JobPlaybook returns a playbook as a job names it: by its absolute path, or by its name in a collection.
func (r *Runner) JobPlaybook(playbook string) string {
	if r.isCollectionPlaybook(playbook) {
		return playbook
	}
	return r.Abs(playbook)
}
