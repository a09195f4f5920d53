package provider

import "slices"

// A whole ansible_run or ansible_inventory can be part of another resource's value, in triggers, extra_vars or
// inventory. An upgrade of the provider gives it the attributes below, which format 1 did not have. While they are
// null, they are no change: neither to a digest nor to a plan. Every attribute or block that is added to either type
// must be listed.
var (
	addedToRun = []string{
		"hosts", "stable_outputs", "record_results", "on_unreachable", "controller", "slices",
		"planned_run", "summary", "pending_handlers", "handler_notifications", "output_files",
	}
	addedToSSH       = []string{"proxy_command"}
	addedToInventory = []string{"hosts"}
)

// additionsOf returns the attributes that were added to the type of an object, which it knows by its older attributes.
func additionsOf[V any](object map[string]V) []string {
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			_, ok := object[name]
			return !ok
		})
	}
	switch {
	case has("playbook_content", "sensitive_host_outputs", "host_keys"):
		return addedToRun
	case has("kind", "json", "host", "group", "host_vars", "group_vars"):
		return addedToInventory
	case has("host_key_checking", "wait_for_cloud_init", "bastion"):
		return addedToSSH
	}
	return nil
}

// withoutNullAdditions removes the added attributes that are null from a decoded value, at any depth.
func withoutNullAdditions(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutNullAdditions(item)
		}
	case map[string]any:
		for _, name := range additionsOf(value) {
			if value[name] == nil {
				delete(value, name)
			}
		}
		for _, item := range value {
			withoutNullAdditions(item)
		}
	}
	return value
}
