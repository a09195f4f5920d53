package converge

import (
	"context"
	"slices"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
)

// Handover connects the resources of one apply that succeed each other. Terraform tells neither of the other, may take
// them in either order or at once, but does both in one process. Its zero value is ready to use.
type Handover struct {
	mu      sync.Mutex
	turns   []*turn
	deleted []deletion
}

// turn is a run or a teardown of this apply. It waits for the earlier turns that it could collide with.
type turn struct {
	isTeardown bool
	// scope is only written before the turn begins, and in the copies that beginTeardown returns.
	scope scope
	done  chan struct{}
	// run and record are a run's. The record is complete once it is done.
	run    runner.Spec
	record Record
}

func (t *turn) end() { close(t.done) }

// begin returns the runs that a turn has waited for.
func (h *Handover) begin(ctx context.Context, t *turn) (runs []*turn) {
	t.done = make(chan struct{})
	h.mu.Lock()
	earlier := slices.Clone(h.turns)
	h.turns = append(h.turns, t)
	h.mu.Unlock()
	await := func(isTeardown bool) (found []*turn) {
		for _, other := range earlier {
			if other.isTeardown != isTeardown || !other.scope.mayCollide(t.scope) {
				continue
			}
			select {
			case <-other.done:
				found = append(found, other)
			case <-ctx.Done(): // The turn then ends as an interrupted run.
			}
		}
		return found
	}
	if t.isTeardown {
		runs = await(false)
	}
	// Teardowns go on side by side, unless they may run a successor's playbook.
	if !t.isTeardown || runs != nil {
		await(true)
	}
	return runs
}

func (h *Handover) beginRun(ctx context.Context, own scope, run runner.Spec) *turn {
	t := &turn{scope: own, run: run}
	h.begin(ctx, t)
	return t
}

// beginTeardown also returns the successors: the runs of this apply that have come first.
func (h *Handover) beginTeardown(ctx context.Context, own scope) (t *turn, successors []*turn) {
	t = &turn{isTeardown: true, scope: own}
	for _, run := range h.begin(ctx, t) {
		successor := *run
		successor.scope.addUndeclared(run.record)
		successors = append(successors, &successor)
	}
	return t, successors
}

type deletion struct {
	scope  scope
	record Record
}

// bequeath offers what a deleted resource leaves to the one that replaces it.
func (h *Handover) bequeath(own scope, last Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deleted = append(h.deleted, deletion{own, last})
}

// inherit returns the record that a new resource starts with: the pending handlers and the inventory_dir of those
// that were on the same machines.
func (h *Handover) inherit(own scope) Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	var inherited Record
	for _, old := range h.deleted {
		if !old.scope.isAkin(own) || len(old.scope.sharedWith(own)) == 0 && !sameUndeclaredHosts(old.scope, own) {
			continue
		}
		handlers, _ := hostChanges{before: old.scope.machines, after: own.machines}.followHandlers(
			old.record.PendingHandlers)
		inherited.PendingHandlers = append(inherited.PendingHandlers, handlers...)
		inherited.Memory.InventoryDir = old.record.Memory.InventoryDir
	}
	return inherited
}

// failedFirstRun returns the deleted resource that a new one retries, if there is one.
func (h *Handover) failedFirstRun(own scope) (deletion, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, old := range h.deleted {
		isOnSameHosts := len(old.scope.sharedWith(own)) > 0 || sameUndeclaredHosts(old.scope, own)
		if old.record.failedFirstRun() && old.scope.spec.Run.Label() == own.spec.Run.Label() && isOnSameHosts {
			return old, true
		}
	}
	return deletion{}, false
}

func sameUndeclaredHosts(a, b scope) bool {
	x, y := a.spec.Run, b.spec.Run
	return a.hasUndeclared && b.hasUndeclared && slices.Equal(x.InventoryFiles, y.InventoryFiles) &&
		slices.Equal(x.InventoryTexts, y.InventoryTexts) && slices.Equal(x.Limit, y.Limit)
}
