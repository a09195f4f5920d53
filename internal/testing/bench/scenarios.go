package main

import "time"

// The ways to run a playbook.
const (
	provider   = "provider"
	stock      = "stock"
	pipelining = "pipelining"
	mitogen    = "mitogen"
	// These two are the provider with that value of rerun_hosts, after an edit to one role.
	affected = "affected"
	all      = "all"
)

var (
	knownWays  = []string{provider, stock, pipelining, mitogen, affected, all}
	withRivals = []string{provider, stock, pipelining, mitogen}
	// groups take the hosts in turn. roles.yml gives each a role of its name.
	groups = []string{"web", "db", "cache"}
)

type scenario struct {
	name     string
	playbook string
	hosts    int
	// ways are compared with the first of them.
	ways   []string
	become bool
	// first empties the hosts before every run; otherwise they are already converged.
	first bool
	// uncached gives each of the provider's runs an empty cache, as on a new CI runner.
	uncached bool
	// delay is added to every round trip.
	delay time.Duration
	// memory also measures the provider's memory.
	memory bool
}

// usualScenarios run unless others are named.
var usualScenarios = []scenario{
	{name: "converged", playbook: "site.yml", hosts: 5, ways: withRivals},
	{name: "no-cache", playbook: "site.yml", hosts: 5, ways: []string{provider, stock, mitogen}, uncached: true},
	{name: "20-hosts", playbook: "site.yml", hosts: 20, ways: []string{provider, mitogen}},
	{name: "floor", playbook: "floor.yml", hosts: 20, ways: []string{provider, stock}},
	{name: "one-role", playbook: "roles.yml", hosts: 30, ways: []string{affected, all}},
}

// otherScenarios run only when they are named.
var otherScenarios = []scenario{
	{name: "become", playbook: "site.yml", hosts: 5, ways: withRivals, become: true},
	{name: "first-run", playbook: "site.yml", hosts: 5, ways: withRivals, first: true},
	{name: "first-run-become", playbook: "site.yml", hosts: 5, ways: withRivals, first: true, become: true},
	{name: "delay", playbook: "site.yml", hosts: 5, ways: withRivals, delay: 30 * time.Millisecond},
	{name: "1-host", playbook: "site.yml", hosts: 1, ways: withRivals},
	{name: "20-hosts-stock", playbook: "site.yml", hosts: 20, ways: []string{provider, stock, pipelining}},
	{name: "100-hosts", playbook: "site.yml", hosts: 100, ways: []string{provider, mitogen}},
	{name: "overhead", playbook: "one_task.yml", hosts: 1, ways: []string{provider, stock}, memory: true},
	{name: "overhead-20-hosts", playbook: "one_task.yml", hosts: 20, ways: []string{provider, stock}, memory: true},
}

func names(scenarios []scenario) []string {
	var list []string
	for _, s := range scenarios {
		list = append(list, s.name)
	}
	return list
}
