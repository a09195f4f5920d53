package controller

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// outputFilesPlaybook returns a play for each file. Names and paths go by the manifest, where Jinja cannot see them.
func outputFilesPlaybook(files map[string]job.HostFile) (playbook string, listed []ansible.OutputFile) {
	var plays []map[string]any
	for number, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		listed = append(listed, ansible.OutputFile{Name: name, HostFile: file, MaxBytes: job.MaxOutputFileBytes})
		// A variable takes precedence over the keyword, and a task's over the inventory's.
		vars := map[string]any{"ansible_no_log": true}
		if file.Become != nil {
			vars["ansible_become"] = *file.Become
		}
		task := map[string]any{
			"name": "Read the file", "terraform_output_file": map[string]int{"number": number}, "no_log": true,
			"vars": vars,
		}
		plays = append(plays, map[string]any{
			"name": "output_files", "hosts": exactPattern(file.Host), "gather_facts": false, "tasks": []any{task},
		})
	}
	encoded, _ := json.Marshal(plays) // It holds only JSON's own types.
	return string(encoded), listed
}

// exactPattern returns a pattern for one name, in which no character can mean anything to Ansible or Jinja.
func exactPattern(host string) string {
	if job.IsLocalhost(host) { // Only its plain name finds the implicit one.
		return host
	}
	pattern := "~"
	for _, character := range host {
		pattern += fmt.Sprintf(`\U%08x`, character)
	}
	return pattern + "$"
}
