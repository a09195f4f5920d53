package sshaccess

import (
	"fmt"
	"regexp"
	"strings"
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

// checkCloudInit takes the output of cloudInitProbe, and returns a failure unless the machine is ready.
func (a *Access) checkCloudInit(rt *route, output string) *failure {
	state := parseCloudInit(output)
	switch {
	case !rt.trust.isNew():
		state = cloudInitDone
	case state == cloudInitRunning:
		return &failure{kind: stillBooting, cause: "cloud-init is still running"}
	case state == cloudInitUnknown:
		return &failure{kind: stillBooting, cause: "`cloud-init status` fails, and nothing shows that it has finished"}
	}
	if wasChecked := rt.trust.cloudInitChecked.Swap(true); !wasChecked && state == cloudInitFailed {
		a.Warn("cloud-init ended with an error",
			fmt.Sprintf("The playbook went on. Run `cloud-init status --long` on %s.", rt.host))
	}
	a.savePin(rt)
	return nil
}
