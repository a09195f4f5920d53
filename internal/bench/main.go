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
	"time"
)

type scenario struct {
	name     string
	playbook string
	hosts    int
	become   bool
	// first empties the hosts before every run; otherwise they are already converged.
	first bool
	// delay is added to every round trip.
	delay time.Duration
	// ways names the ways that this scenario compares; none means the usual ones.
	ways []string
	// memory also measures the provider's memory.
	memory bool
	// optional scenarios run only when they are named.
	optional bool
}

// settings are the same for every scenario and every way.
type settings struct {
	rounds, forks int
	// python is the hosts' interpreter. Discovering it is slow under Mitogen, whose users therefore set it.
	python string
	// plugins is the directory that holds the provider.
	plugins string
}

var scenarios = []scenario{
	{name: "converged", playbook: "site.yml", hosts: 5},
	{name: "become", playbook: "site.yml", hosts: 5, become: true},
	{name: "first-run", playbook: "site.yml", hosts: 5, first: true},
	{name: "first-run-become", playbook: "site.yml", hosts: 5, first: true, become: true},
	{name: "1-host", playbook: "site.yml", hosts: 1},
	{name: "20-hosts", playbook: "site.yml", hosts: 20, ways: []string{provider, mitogen}},
	{name: "20-hosts-stock", playbook: "site.yml", hosts: 20, ways: []string{provider, stock, pipelining}},
	{name: "100-hosts", playbook: "site.yml", hosts: 100, ways: []string{provider, mitogen}, optional: true},
	{name: "delay", playbook: "site.yml", hosts: 5, delay: 30 * time.Millisecond},
	{name: "floor", playbook: "floor.yml", hosts: 20, ways: []string{provider, stock}},
	{name: "overhead", playbook: "one_task.yml", hosts: 1, ways: []string{provider, stock}, memory: true},
	{name: "overhead-20-hosts", playbook: "one_task.yml", hosts: 20, ways: []string{provider, stock}, memory: true},
}

func main() {
	var names, usual []string
	for _, s := range scenarios {
		names = append(names, s.name)
		if !s.optional {
			usual = append(usual, s.name)
		}
	}
	var set settings
	chosen := flag.String("scenarios", strings.Join(usual, ","), "the scenarios to run, of "+strings.Join(names, ","))
	ways := flag.String("ways", strings.Join(allWays, ","), "the ways to compare")
	flag.IntVar(&set.rounds, "rounds", 3, "how many times to run each way; the median counts")
	flag.IntVar(&set.forks, "forks", 16, "how many hosts every way works on at once")
	flag.StringVar(&set.python, "python", "/usr/bin/python3", "every way's ansible_python_interpreter")
	flag.StringVar(&set.plugins, "provider", "", "a directory with a built provider (default: build this one)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := errors.Join(known(*chosen, names), known(*ways, allWays))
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
		if _, err := output(build); err != nil {
			return err
		}
		set.plugins = dir
	}
	for _, tool := range []string{"terraform", "ansible-playbook"} {
		version, err := output(exec.CommandContext(ctx, tool, "--version"))
		if err != nil {
			return err
		}
		first, _, _ := strings.Cut(version, "\n")
		fmt.Print(first, "; ")
	}
	fmt.Printf("%d cores; %d forks; medians of %d interleaved runs\n", runtime.NumCPU(), set.forks, set.rounds)

	for _, s := range scenarios {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		s.ways = slices.DeleteFunc(slices.Clone(ways), func(way string) bool {
			return (s.ways != nil && !slices.Contains(s.ways, way)) || (way == mitogen && os.Getenv("MITOGEN_DIR") == "")
		})
		if err := measure(ctx, s, set); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, out)
	}
	return string(out), nil
}
