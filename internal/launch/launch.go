// Package launch starts controllers.
package launch

import (
	"context"
	"io"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Launcher starts controllers in one kind of place.
type Launcher interface {
	// Check finds, at plan, what would keep a controller from running the job. It installs and runs nothing.
	Check(ctx context.Context, j job.Job) error
	// Start starts a controller for the job, which it may complete, and returns the controller's stream.
	// report takes progress lines while it starts. The context bounds the start alone.
	//
	// Closing the stream ends the controller and waits for it. If the controller failed, Close says why.
	// Close may be called more than once.
	Start(ctx context.Context, j *job.Job, report func(line string)) (io.ReadWriteCloser, error)
}
