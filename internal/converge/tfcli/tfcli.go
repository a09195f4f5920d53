// Package tfcli tells how the Terraform or OpenTofu that started this provider was called. The plugin protocol does
// not.
package tfcli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-shellwords"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// Invocation is one call of the CLI. It is zero unless that is a command whose options we know: not under Pulumi,
// `terraform test` or a debugger. So it may add a check or a hint to a plan, and must never make one empty.
type Invocation struct {
	// Command is Plan, Apply or empty. `destroy` is an Apply that Destroys.
	Command string
	// NoRefresh is -refresh=false, SavesPlan is -out, and JSON is -json.
	NoRefresh, SavesPlan, JSON bool
	AppliesSavedPlan, Destroys bool
	// Replaces is -replace, for whichever resource.
	Replaces bool
	// Started is a time after the CLI started, and before any resource can have written a file.
	Started time.Time
}

// The values of Command.
const (
	Plan  = "plan"
	Apply = "apply"
)

// startUp is less than the CLI takes to get to its first resource, and more than the error in a process's start time.
const startUp = 20 * time.Millisecond

var providerStarted = time.Now()

// A process's start is counted from the time of the boot, which may come out a second apart if it is read twice.
func init() { process.EnableBootTimeCache(true) }

// Current returns the invocation of this process's parent.
var Current = sync.OnceValue(func() Invocation {
	parent := process.Process{Pid: int32(os.Getppid())}
	self := process.Process{Pid: int32(os.Getpid())}
	argv, _ := parent.CmdlineSlice() // Without it, the invocation is zero.
	invocation := Parse(argv, os.Getenv, paths.IsSavedPlan)
	// The system gives these times to the second, but their difference to the hundredth.
	parentCreated, _ := parent.CreateTime()
	selfCreated, _ := self.CreateTime()
	invocation.Started = providerStarted.Add(time.Duration(parentCreated-selfCreated)*time.Millisecond + startUp)
	return invocation
})

// takesValue lists the options of plan and apply whose value may be the next argument.
var takesValue = []string{
	"var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "invoke", "out", "state",
	"state-out",
	"backup", "parallelism", "lock-timeout", "generate-config-out", "json-into", "deprecation",
}

// Parse reads a command line, and the TF_CLI_ARGS variables that add to it.
func Parse(argv []string, getenv func(string) string, isSavedPlan func(path string) bool) Invocation {
	command, args := split(argv, getenv)
	var invocation Invocation
	switch command {
	case Plan, Apply:
		invocation.Command = command
	case "destroy":
		invocation.Command, invocation.Destroys = Apply, true
	default:
		return invocation
	}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		isOn, _ := strconv.ParseBool(value)
		isOn = isOn || !hasValue
		switch {
		case !strings.HasPrefix(args[i], "-"):
			// It may also be the value of an option that we do not know.
			invocation.AppliesSavedPlan = invocation.AppliesSavedPlan || command == Apply && isSavedPlan(args[i])
		case name == "refresh":
			invocation.NoRefresh = !isOn
		case name == "destroy":
			invocation.Destroys = isOn
		case name == "json":
			invocation.JSON = isOn
		case slices.Contains(takesValue, name):
			invocation.SavesPlan = invocation.SavesPlan || name == "out"
			invocation.Replaces = invocation.Replaces || name == "replace"
			if !hasValue {
				i++
			}
		}
	}
	return invocation
}

// programName also matches the names that version managers and wrappers give the CLI, such as terraform1.15.5.
var programName = regexp.MustCompile(`(?i)terraform|tofu`)

// split returns the subcommand, and its arguments in the order in which the CLI reads them.
func split(argv []string, getenv func(string) string) (command string, args []string) {
	if len(argv) == 0 || !programName.MatchString(filepath.Base(argv[0])) {
		return "", nil
	}
	args = argv[1:]
	at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if at < 0 {
		return "", nil
	}
	// The CLI splits them with this library, and refuses to start if that fails.
	forCommand, _ := shellwords.Parse(getenv("TF_CLI_ARGS_" + args[at]))
	forAll, _ := shellwords.Parse(getenv("TF_CLI_ARGS"))
	return args[at], slices.Concat(forCommand, forAll, args[at+1:])
}
