package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

// measure runs one scenario on hosts of its own, and prints its figures.
func measure(ctx context.Context, s scenario, set settings) (err error) {
	l, err := lab.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	site, err := newSite(l, s, set)
	if err != nil {
		return err
	}
	// Converges the hosts and fills the caches. An edit needs the state of a first apply for each way.
	for i, way := range s.ways {
		if i > 0 && slices.Contains([]string{stock, pipelining, mitogen}, way) {
			continue
		}
		if _, err := site.time(ctx, way); err != nil {
			return err
		}
	}
	seconds, cpuSeconds := map[string][]float64{}, map[string][]float64{}
	for round := range set.rounds {
		// Each round starts with another way, so that none always follows the same one.
		for i := range s.ways {
			way := s.ways[(round+i)%len(s.ways)]
			took, err := site.time(ctx, way)
			if err != nil {
				return err
			}
			seconds[way] = append(seconds[way], took.wall.Seconds())
			cpuSeconds[way] = append(cpuSeconds[way], took.cpu.Seconds())
		}
	}

	printTimes(s, seconds, cpuSeconds)
	if s.memory {
		peak, err := site.peakMemory(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("  the provider's peak resident memory: %.1f MB\n", float64(peak)/1e6)
	}
	return nil
}

func printTimes(s scenario, seconds, cpuSeconds map[string][]float64) {
	fmt.Printf("\n%s: %s on %d hosts\n", s.name, s.playbook, s.hosts)
	for _, way := range s.ways {
		times := seconds[way]
		fmt.Printf("  %-10s %6.2f s  (%.2f to %.2f)", way, median(times), slices.Min(times), slices.Max(times))
		fmt.Printf("  controller CPU %6.2f s", median(cpuSeconds[way]))
		if first := s.ways[0]; way != first {
			fmt.Printf("  %s is %.2f times as fast", first, median(times)/median(seconds[first]))
		}
		fmt.Println()
	}
}

// timing is what one run took.
type timing struct {
	wall time.Duration
	// cpu is the time of the command and of the descendants that were waited for. That leaves out the hosts, and the
	// ssh control masters that plain Ansible leaves running.
	cpu time.Duration
}

func (s *site) time(ctx context.Context, way string) (timing, error) {
	cmd, err := s.command(ctx, way)
	if err != nil {
		return timing{}, err
	}
	start := time.Now()
	if err := execute(cmd); err != nil {
		return timing{}, err
	}
	return timing{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, s.check()
}

// peakMemory samples the provider during an apply of its own, since sampling would slow a timed one.
func (s *site) peakMemory(ctx context.Context) (uint64, error) {
	cmd, err := s.command(ctx, provider)
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	terraform := process.Process{Pid: int32(cmd.Process.Pid)}
	for peak := uint64(0); ; {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(10 * time.Millisecond):
		}
		children, _ := terraform.Children() // Terraform starts and stops the provider several times.
		for _, child := range children {
			path, _ := child.Exe()
			if memory, err := child.MemoryInfo(); err == nil && filepath.Base(path) == providerBinary {
				peak = max(peak, memory.RSS)
			}
		}
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
