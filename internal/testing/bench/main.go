// Bench times a whole terraform apply beside other ways to run the same playbook on the same hosts.
//
// It needs terraform, ansible-playbook and sshd on PATH, and root for the scenarios with become.
// MITOGEN_DIR, if set, names a checkout of Mitogen to compare with.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// settings are the same for every scenario and every way.
type settings struct {
	rounds, forks int
	// python is the hosts' interpreter. Discovering it is slow under Mitogen, whose users therefore set it.
	python string
	// plugins is the directory that holds the provider.
	plugins string
	// against holds the directories of other builds. Each is a way of its own.
	against []string
}

var scenarios = slices.Concat(usualScenarios, otherScenarios)

func main() {
	var set settings
	chosen := flag.String("scenarios", strings.Join(names(usualScenarios), ","),
		"the scenarios to run, of "+strings.Join(names(scenarios), ","))
	ways := flag.String("ways", strings.Join(knownWays, ","), "the ways to compare")
	flag.IntVar(&set.rounds, "rounds", 3, "how many times to run each way; the median counts")
	flag.IntVar(&set.forks, "forks", 16, "how many hosts every way works on at once")
	flag.StringVar(&set.python, "python", "/usr/bin/python3", "every way's ansible_python_interpreter")
	flag.StringVar(&set.plugins, "provider", "", "a directory with a built provider (default: build this one)")
	flag.Func("against", "a directory with another build of the provider, to compare with; may be repeated",
		func(dir string) error {
			set.against = append(set.against, dir)
			return nil
		})
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := errors.Join(known(*chosen, names(scenarios)), known(*ways, knownWays))
	if set.rounds < 1 || set.forks < 1 {
		err = errors.Join(err, errors.New("-rounds and -forks must be at least 1"))
	}
	if err == nil {
		err = run(ctx, strings.Split(*chosen, ","), strings.Split(*ways, ","), set)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func known(list string, names []string) error {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

func run(ctx context.Context, chosen, ways []string, set settings) error {
	if set.plugins == "" {
		dir, err := os.MkdirTemp("", "bench-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		const module = "github.com/terraformprovideransible/terraform-provider-ansible"
		build := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(dir, providerBinary), module)
		if err := execute(build); err != nil {
			return err
		}
		set.plugins = dir
	}
	for _, tool := range []string{"terraform", "ansible-playbook"} {
		version, err := exec.CommandContext(ctx, tool, "--version").Output()
		if err != nil {
			return fmt.Errorf("%s: %w", tool, err)
		}
		first, _, _ := strings.Cut(string(version), "\n")
		fmt.Print(first, "; ")
	}
	fmt.Printf("%d cores; %d forks; medians of %d interleaved runs\n", runtime.NumCPU(), set.forks, set.rounds)

	for _, s := range scenarios {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		s.ways = slices.DeleteFunc(slices.Clone(s.ways), func(way string) bool {
			return !slices.Contains(ways, way) || (way == mitogen && os.Getenv("MITOGEN_DIR") == "")
		})
		if slices.Contains(s.ways, provider) {
			s.ways = append(s.ways, set.against...)
		}
		if len(s.ways) == 0 {
			continue
		}
		if err := measure(ctx, s, set); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// execute runs a command, and keeps its output for the error.
func execute(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return nil
}
