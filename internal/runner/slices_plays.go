package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// split deals the hosts out to at most count slices, so that each play's hosts are spread about evenly, and each slice
// has a host in some play. plays holds the hosts of each play. If none has any, there are no slices.
func split(hosts []string, plays [][]string, count int) [][]string {
	// kinds holds, by host, a letter for each play that it is in.
	kinds := map[string]string{}
	for i, play := range plays {
		for _, host := range play {
			kinds[host] += string(rune('a' + i))
		}
	}
	inPlays := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return kinds[host] == "" })
	parts := make([][]string, min(count, len(inPlays)))
	if len(parts) == 0 {
		return nil
	}
	// Backward by kind, so that the hosts of no play come last.
	ordered := slices.SortedFunc(slices.Values(hosts), func(a, b string) int {
		return cmp.Or(strings.Compare(kinds[b], kinds[a]), strings.Compare(a, b))
	})
	for i, host := range ordered {
		parts[i%len(parts)] = append(parts[i%len(parts)], host)
	}
	return parts
}

// playOrder makes the slices start each play together, as the hosts of one controller do. It also applies Ansible's
// rule that the playbook ends when all hosts of a play have failed, which no slice can tell alone.
type playOrder struct {
	// parts holds the hosts of each slice, and plays those of each play.
	parts, plays [][]string
	// start is called before the slices with these numbers start a play.
	start func(play event.PlayStarted, numbers []int)

	// runs tells each slice that waits whether to run its play.
	runs []chan bool

	mu sync.Mutex
	// next is the index of the play that the slices are coming to, and waiting holds those that are there.
	next    int
	waiting map[int]event.PlayReached
	ended   map[int]bool
	// over says that no further play runs.
	over bool
}

func newPlayOrder(parts, plays [][]string, start func(event.PlayStarted, []int)) *playOrder {
	o := &playOrder{
		parts: parts, plays: plays, start: start, waiting: map[int]event.PlayReached{}, ended: map[int]bool{},
	}
	for range parts {
		o.runs = append(o.runs, make(chan bool, 1))
	}
	return o
}

// arrive takes a slice's PlayReached.
func (o *playOrder) arrive(number int, reached event.PlayReached) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting[number] = reached
	o.release()
}

// end notes that a slice will come to no further play. With all, no other runs one either.
func (o *playOrder) end(number int, all bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended[number], o.over = true, o.over || all
	o.release()
}

func (o *playOrder) release() {
	ok, failed := 0, 0
	for number := range o.parts {
		reached, isThere := o.waiting[number]
		if !isThere && !o.ended[number] {
			return
		}
		if !isThere { // The hosts of a slice that is lost have failed.
			reached.FailedBefore = o.hostsInPlay(number, o.next-1)
		}
		ok, failed = ok+reached.OKBefore, failed+reached.FailedBefore
	}
	o.over = o.over || failed > 0 && ok == 0

	var play event.PlayStarted
	var numbers []int
	for _, number := range slices.Sorted(maps.Keys(o.waiting)) {
		if reached := o.waiting[number]; !o.ended[number] {
			play.Name, play.Pattern = reached.Play.Name, reached.Play.Pattern
			play.Hosts = append(play.Hosts, reached.Play.Hosts...)
			numbers = append(numbers, number)
		}
	}
	if !o.over && len(numbers) > 0 {
		slices.Sort(play.Hosts)
		o.start(play, numbers)
	}
	for _, number := range numbers {
		o.runs[number] <- !o.over
	}
	clear(o.waiting)
	o.next++
}

func (o *playOrder) hostsInPlay(number, index int) (count int) {
	if index < 0 || index >= len(o.plays) {
		return 0
	}
	for _, host := range o.parts[number] {
		if slices.Contains(o.plays[index], host) {
			count++
		}
	}
	return count
}
