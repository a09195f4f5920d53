package report

import (
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// Clean makes an error's text fit to be shown: without secrets, and with paths from Terraform's directory.
func (r *Reporter) Clean(text string) string { return r.relative(r.mask(text)) }

// mask drops colour codes first, or dropping one could join the halves of a secret.
func (r *Reporter) mask(text string) string {
	return printable(r.Secrets.Mask(colourCode.ReplaceAllString(text, "")))
}

func (r *Reporter) relative(text string) string { return strings.ReplaceAll(text, r.root, "") }

func (r *Reporter) maskEach(texts ...*string) {
	for _, text := range texts {
		*text = r.mask(*text)
	}
}

// clean takes the secrets that an event makes known, and returns it with every text that may be shown fit for that.
// A test lists the fields that are left as they are.
func (r *Reporter) clean(e event.Event) event.Event {
	r.learn(e)
	e = event.EditTask(e, func(task *event.Task) {
		task.Host = r.hostName(task.Host)
		task.Name = r.mask(task.Name)
		task.Path = r.mask(r.relative(task.Path))
	})
	return r.cleanHandlers(r.cleanHosts(r.cleanTexts(e)))
}

func (r *Reporter) cleanTexts(e event.Event) event.Event {
	switch e := e.(type) {
	case event.Started:
		e.ConfigFile = r.mask(r.relative(e.ConfigFile))
		return e
	case event.Unmatched:
		return event.Unmatched{Pattern: r.mask(e.Pattern)}
	case event.Aborted:
		return event.Aborted{Message: r.Clean(e.Message)}
	case event.TaskNote:
		r.maskEach(&e.Message, &e.Detail)
		return e
	case event.TaskDiff:
		e.Lines, e.Sides = r.shownDiff(e), nil
		r.maskEach(&e.File, &e.Lines)
		return e
	case event.TaskEnded:
		r.maskEach(&e.Message, &e.Detail)
		e.Unreached = r.hostName(e.Unreached)
		return e
	case event.OutputFile:
		r.maskEach(&e.Problem)
		return e
	case event.Progress:
		return event.Progress{Line: r.mask(e.Line)}
	case event.LogLine:
		r.maskEach(&e.Line)
		return e
	case event.Warning:
		r.maskEach(&e.Summary, &e.Detail)
		return e
	case event.End:
		e.Error = r.Clean(e.Error)
		return e
	}
	return e
}

// cleanHosts is for the events that name hosts.
func (r *Reporter) cleanHosts(e event.Event) event.Event {
	switch e := e.(type) {
	case event.PlaybookStarted:
		return event.PlaybookStarted{Hosts: each(e.Hosts, r.hostName), Groups: each(e.Groups, printable)}
	case event.ListedHosts:
		return event.ListedHosts{Hosts: each(e.Hosts, r.hostName), Groups: each(e.Groups, printable)}
	case event.PlayStarted:
		return event.PlayStarted{Name: r.mask(e.Name), Pattern: r.mask(e.Pattern), Hosts: each(e.Hosts, r.hostName)}
	case event.PlayReached:
		e.Play = r.cleanHosts(e.Play).(event.PlayStarted)
		return e
	case event.Output:
		e.Host, e.Owner = r.hostName(e.Host), r.hostName(e.Owner)
		return e
	case event.Recap:
		totals := make(map[string]job.Counts, len(e.Totals))
		for host, counts := range e.Totals {
			totals[r.hostName(host)] = counts
		}
		return event.Recap{Finished: each(e.Finished, r.hostName), Totals: totals}
	case event.Waiting:
		return event.Waiting{Host: r.hostName(e.Host), For: r.mask(e.For)}
	case event.LoggedIn:
		return event.LoggedIn{Host: r.hostName(e.Host), Pins: e.Pins}
	case event.KeyChanged:
		return event.KeyChanged{Host: r.hostName(e.Host)}
	case event.Gone:
		return event.Gone{Host: r.hostName(e.Host)}
	case event.NotGone:
		return event.NotGone{Host: r.hostName(e.Host), Why: r.mask(e.Why)}
	case event.FilesUsed:
		return event.FilesUsed{Hosts: each(e.Hosts, r.hostName), Uses: e.Uses}
	case event.TiesFound:
		return event.TiesFound{Ties: each(e.Ties, func(tie job.Tie) job.Tie {
			tie.File, tie.Hosts = r.mask(tie.File), each(tie.Hosts, r.hostName)
			return tie
		})}
	}
	return e
}

func (r *Reporter) cleanHandlers(e event.Event) event.Event {
	clean := func(n job.Notification) job.Notification {
		n.Host, n.Name = r.hostName(n.Host), oneLine(r.mask(n.Name))
		return n
	}
	switch e := e.(type) {
	case event.MayNotify:
		return event.MayNotify{Host: r.hostName(e.Host), Handlers: each(e.Handlers, clean)}
	case event.Notified:
		return event.Notified{Handlers: each(e.Handlers, clean)}
	case event.Handled:
		return event.Handled{Handlers: each(e.Handlers, clean)}
	case event.HandlersDropped:
		return event.HandlersDropped{Handlers: each(e.Handlers, clean), Why: r.mask(e.Why)}
	case event.HandlersLeftOut:
		return event.HandlersLeftOut{Handlers: each(e.Handlers, clean)}
	}
	return e
}

// each returns a copy of a list with each item changed. Nil stays nil.
func each[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = change(items[i])
	}
	return items
}
