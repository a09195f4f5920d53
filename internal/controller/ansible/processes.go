package ansible

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Otherwise the time of the boot is read again for each process's parent.
func init() { process.EnableBootTimeCache(true) }

// processTable is a snapshot of this machine's live processes.
type processTable struct {
	children map[int32][]int32
	commands map[int32]string
}

func readProcesses() processTable {
	table := processTable{children: map[int32][]int32{}, commands: map[int32]string{}}
	pids, _ := process.Pids() // With no table there is nothing to end.
	for _, pid := range pids {
		p := process.Process{Pid: pid}
		// A process that has ended, reaped or not, has no command line.
		if command, _ := p.Cmdline(); command != "" {
			parent, _ := p.Ppid()
			table.children[parent] = append(table.children[parent], pid)
			table.commands[pid] = command
		}
	}
	return table
}

// family returns those of the processes that are alive, and all their descendants.
func (t processTable) family(pids ...int32) []int32 {
	family := slices.DeleteFunc(slices.Clone(pids), func(pid int32) bool { return t.commands[pid] == "" })
	for i := 0; i < len(family); i++ {
		family = append(family, t.children[family[i]]...)
	}
	return family
}

// connections returns the run's ssh processes and their proxies. A control master has left its parent,
// its session and even its environment behind, but it still names its socket in the run's workspace.
func (t processTable) connections(workspace string) []int32 {
	var pids []int32
	for pid, command := range t.commands {
		program, _, _ := strings.Cut(command, " ")
		isSSH := filepath.Base(program) == "ssh" || strings.HasPrefix(command, "ssh:")
		if isSSH && strings.Contains(command, workspace+"/") {
			pids = append(pids, pid)
		}
	}
	return t.family(pids...)
}

// startedIn returns the processes of a run whose controller is gone. They are no longer its descendants, but they
// have inherited a variable that names its workspace.
func (t processTable) startedIn(workspace string) []int32 {
	var pids []int32
	for pid := range t.commands {
		environment, _ := (&process.Process{Pid: pid}).Environ() // That of another user's process cannot be read.
		if slices.Contains(environment, localTempVariable+"="+filepath.Join(workspace, "tmp")) {
			pids = append(pids, pid)
		}
	}
	return t.family(pids...)
}

// killAll kills the chosen processes until there are none, since one may fork meanwhile.
func killAll(choose func(processTable) []int32) {
	for range 50 {
		killed := false
		for _, pid := range choose(readProcesses()) {
			if int(pid) != os.Getpid() && syscall.Kill(int(pid), syscall.SIGKILL) == nil {
				killed = true
			}
		}
		if !killed {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
