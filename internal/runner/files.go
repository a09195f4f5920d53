package runner

import "github.com/terraformprovideransible/terraform-provider-ansible/internal/job"

// fileUses returns the uses in a Files event. They share the event's slice of hosts.
func fileUses(event job.Event) []job.FileUse {
	for i := range event.Files {
		event.Files[i].Hosts = event.Hosts
	}
	return event.Files
}
