package event

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// Waiting says what a host is awaited for. An empty For says that the wait is over.
type Waiting struct{ Host, For string }

// LoggedIn says that ssh has logged in to a host. A declared one has all of its Pins.
type LoggedIn struct {
	Host string
	Pins []job.Pin
}

// LoginRejected is for a login that was still rejected at the end of an attempt. It limits retries.
type LoginRejected struct{ SentPassword bool }

// KeyRefused says that a host or a hop presented a key that it should not have.
type KeyRefused struct{}

// KeyChanged says that the host itself presented another key than the expected one.
type KeyChanged struct{ Host string }

// Gone says that a host which a task could not use is known to be gone.
type Gone struct{ Host string }

// NotGone says why such a host must not be taken for gone.
type NotGone struct{ Host, Why string }

func (Waiting) isEvent()       {}
func (LoggedIn) isEvent()      {}
func (LoginRejected) isEvent() {}
func (KeyRefused) isEvent()    {}
func (KeyChanged) isEvent()    {}
func (Gone) isEvent()          {}
func (NotGone) isEvent()       {}
