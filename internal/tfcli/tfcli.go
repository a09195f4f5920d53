// Package tfcli tells how the Terraform or OpenTofu that started this provider was called. The plugin protocol does not.
package tfcli

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Invocation is one call of the CLI. It is zero when the provider was started by something else, such as a debugger.
type Invocation struct {
	// Command is the subcommand, such as "plan".
	Command string
	// NoRefresh is -refresh=false, SavesPlan is -out, and JSON is -json.
	NoRefresh, SavesPlan, JSON bool
	AppliesSavedPlan, Destroys bool
	Started                    time.Time
}

var providerStarted = time.Now()

// A process's start is counted from the time of the boot, which may come out a second apart if it is read twice.
func init() { process.EnableBootTimeCache(true) }

// Current returns the invocation of this process's parent.
var Current = sync.OnceValue(func() Invocation {
	parent, self := process.Process{Pid: int32(os.Getppid())}, process.Process{Pid: int32(os.Getpid())}
	argv, _ := parent.CmdlineSlice() // Without it, the invocation is zero.
	invocation := Parse(argv, os.Getenv)
	// The system gives these times to the second, but their difference to the hundredth.
	parentCreated, _ := parent.CreateTime()
	selfCreated, _ := self.CreateTime()
	invocation.Started = providerStarted.Add(time.Duration(parentCreated-selfCreated) * time.Millisecond)
	return invocation
})

// takesValue lists the options of plan and apply whose value may be the next argument.
var takesValue = []string{
	"var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "invoke", "out", "state", "state-out",
	"backup", "parallelism", "lock-timeout", "generate-config-out", "json-into", "deprecation",
}

// Parse reads a command line, and the TF_CLI_ARGS variables that add to it.
func Parse(argv []string, getenv func(string) string) Invocation {
	args := argv[min(1, len(argv)):]
	at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if at < 0 {
		return Invocation{}
	}
	invocation := Invocation{Command: args[at], Destroys: args[at] == "destroy"}
	added := strings.Fields(getenv("TF_CLI_ARGS") + " " + getenv("TF_CLI_ARGS_"+invocation.Command))
	args = slices.Concat(added, args[at+1:])
	for i := 0; i < len(args); i++ {
		arg := strings.Trim(args[i], `"'`)
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isOn, _ := strconv.ParseBool(strings.Trim(value, `"'`))
		isOn = isOn || !hasValue
		switch {
		case !strings.HasPrefix(arg, "-"):
			// In TF_CLI_ARGS, it is a word of a quoted value.
			invocation.AppliesSavedPlan = invocation.Command == "apply" && i == len(args)-1 && i >= len(added)
		case name == "refresh":
			invocation.NoRefresh = !isOn
		case name == "destroy":
			invocation.Destroys = isOn
		case name == "json":
			invocation.JSON = isOn
		case slices.Contains(takesValue, name):
			invocation.SavesPlan = invocation.SavesPlan || name == "out"
			if !hasValue {
				i++
			}
		}
	}
	return invocation
}
