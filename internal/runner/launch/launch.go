// Package launch starts controllers.
package launch

import (
	"context"
	"io"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/stream"
)

// Launcher starts controllers in one kind of place.
type Launcher interface {
	// Check finds, at plan, what would keep a controller from running the job. It installs and runs nothing.
	Check(ctx context.Context, j job.Job) error
	// Start starts a controller for the job. report takes progress lines meanwhile. The context bounds the start alone.
	Start(ctx context.Context, j job.Job, report func(line string)) (Started, error)
}

// OnThisMachine is a Launcher whose Ansible the user can run too.
type OnThisMachine interface {
	// Prepare returns the job with the place of Ansible's programs, which it installs if that is its work.
	Prepare(ctx context.Context, j job.Job, report func(line string)) (job.Job, error)
}

// Started is a controller that waits for its job.
type Started struct {
	// Closing the Stream ends the controller and waits for it. If the controller failed, Close says why.
	// Close may be called more than once.
	Stream io.ReadWriteCloser
	// Job is the job as this controller needs it.
	Job   job.Job
	Files Files
}

// Files is how a controller's files relate to those of Terraform's machine.
type Files interface {
	// Serve answers a channel that the controller opened, if it is one for files or the agent.
	Serve(*stream.Channel)
	// Ours returns a controller's uses of files as they apply to Terraform's machine.
	Ours([]job.FileUse) []job.FileUse
}

// SameFiles is the Files of a controller on Terraform's machine.
type SameFiles struct{}

// Serve has nothing to answer.
func (SameFiles) Serve(*stream.Channel) {}

// Ours returns the uses as they are.
func (SameFiles) Ours(uses []job.FileUse) []job.FileUse { return uses }
