package sshaccess

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// cloudInitProbe prints nothing on a machine without cloud-init. It is one line for any login shell.
// The files tell what the command cannot: an ordinary user may not be allowed to run it, and after an error in an early
// stage it says "error" while the later ones run. cloud-init removes boot-finished at each boot, before sshd starts.
const cloudInitProbe = `/bin/sh -c 'command -v cloud-init >/dev/null || exit 0; echo; echo probe: installed; ` +
	`cloud-init status || cloud-init status --long; echo; ` +
	`for f in /run/cloud-init/result.json /var/lib/cloud/instance/boot-finished /etc/cloud/cloud-init.disabled; ` +
	`do test -e $f && echo probe: finished; done; exit 0'`

type cloudInitState int

const (
	cloudInitDone cloudInitState = iota
	// cloudInitFailed is done, with an error.
	cloudInitFailed
	cloudInitRunning
	// cloudInitUnknown is a machine that has cloud-init and shows no sign that it has finished.
	cloudInitUnknown
)

var (
	cloudInitSaysRunning = regexp.MustCompile(`(?m)^(extended_)?status: .*running`)
	cloudInitSaysDone    = regexp.MustCompile(`(?m)^status: (degraded )?(done|disabled|not run|not started)`)
	cloudInitSaysError   = regexp.MustCompile(`(?m)^status: error`)
	cloudInitHasEnded    = regexp.MustCompile(`(?m)^(probe: finished|extended_status: .*done)`)
)

func parseCloudInit(output string) cloudInitState {
	switch {
	case !strings.Contains(output, "probe: installed"):
		return cloudInitDone
	case cloudInitSaysRunning.MatchString(output):
		return cloudInitRunning
	case cloudInitSaysDone.MatchString(output):
		return cloudInitDone
	case !cloudInitHasEnded.MatchString(output):
		return cloudInitUnknown
	case cloudInitSaysError.MatchString(output):
		return cloudInitFailed
	}
	return cloudInitDone
}

// waitsForCloudInit takes the output of cloudInitProbe, and tells whether to ask again.
func (a *Access) waitsForCloudInit(rt *route, w *wait, clock, output string) bool {
	state := parseCloudInit(output)
	if !rt.trust.isNew() {
		state = cloudInitDone
	}
	if state == cloudInitRunning || state == cloudInitUnknown {
		a.begin(w, clock)
		w.rejectedSince = time.Time{}
		if !w.isOver(time.Now()) {
			a.Waiting(rt.host, "cloud-init")
			return true
		}
	}
	if rt.trust.cloudInitChecked.Swap(true) {
		return false
	}
	const early = "Playbook started before cloud-init was done"
	switch state {
	case cloudInitRunning:
		a.Warn(early, fmt.Sprintf("cloud-init was still running on %s after %v. Raise ssh.wait_timeout to wait longer.",
			rt.host, a.WaitTimeout))
	case cloudInitUnknown:
		a.Warn(early, fmt.Sprintf("`cloud-init status` failed on %s, and after %v nothing showed that it had finished. "+
			"Raise ssh.wait_timeout to wait longer, or set ssh.wait_for_cloud_init to false.", rt.host, a.WaitTimeout))
	case cloudInitFailed:
		a.Warn("cloud-init ended with an error",
			fmt.Sprintf("The playbook went on. Run `cloud-init status --long` on %s.", rt.host))
	case cloudInitDone:
	}
	return false
}
