package launch

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed pod_main.sh
var podMain string

const (
	// containerName is the name of the controller's container in its pod.
	containerName = "ansible"
	// connectLimit is how long a pod that runs waits for the provider.
	connectLimit = 2 * time.Minute
)

type object = map[string]any

// manifest returns a pod that passes the restricted Pod Security level, with the user's additions.
func (c Block) manifest(name string, wanted container) object {
	seconds := func(limit time.Duration) string { return strconv.Itoa(int(limit.Seconds())) }
	var args, volumes, volumeMounts []any
	for _, arg := range append([]string{
		"/bin/sh", "-c", podMain, "sh", programDir, seconds(connectLimit), seconds(connectLimit + startLimit),
	}, wanted.command()...) {
		args = append(args, strings.ReplaceAll(arg, "$", "$$")) // Kubernetes expands variables in arguments.
	}
	security := object{"runAsNonRoot": true, "seccompProfile": object{"type": "RuntimeDefault"}}
	if wanted.asNobody {
		security["runAsUser"], security["runAsGroup"] = nobody, 0
	}
	for i, mount := range wanted.allMounts() {
		volume, source := fmt.Sprintf("ansible-%d", i), object{}
		if mount == programDir {
			source["medium"] = "Memory" // The run's secrets are written there.
		}
		volumes = append(volumes, object{"name": volume, "emptyDir": source})
		volumeMounts = append(volumeMounts, object{"name": volume, "mountPath": mount})
	}
	return merged(object{
		"apiVersion": "v1", "kind": "Pod",
		"metadata": object{"name": name, "labels": object{managedBy: managedByValue}},
		"spec": object{
			"restartPolicy": "Never", "terminationGracePeriodSeconds": 5, "securityContext": security,
			"volumes":                      volumes,
			"automountServiceAccountToken": false, "enableServiceLinks": false,
			"containers": []any{object{
				// args and not command, so that the image's entrypoint runs.
				"name": containerName, "image": c.Image, "args": args, "volumeMounts": volumeMounts,
				"securityContext": object{
					"allowPrivilegeEscalation": false, "capabilities": object{"drop": []any{"ALL"}},
				},
			}},
		},
	}, c.Pod).(object)
}

// merged puts a value of the user's over ours. Objects merge, and null removes a field. In a list of ours whose items
// have names, an item merges with the one of its name, or without a name with the first, and any other is added.
func merged(ours, theirs any) any {
	switch theirs := theirs.(type) {
	case object:
		result := object{}
		if ours, isObject := ours.(object); isObject {
			maps.Copy(result, ours)
		}
		for key, value := range theirs {
			result[key] = merged(result[key], value)
			if value == nil {
				delete(result, key)
			}
		}
		return result
	case []any:
		named, _ := ours.([]any)
		if len(named) == 0 || nameOf(named[0]) == "" {
			return theirs
		}
		result := slices.Clone(named)
		for _, item := range theirs {
			name := nameOf(item)
			if at := slices.IndexFunc(named, func(own any) bool { return name == "" || nameOf(own) == name }); at >= 0 {
				result[at] = merged(result[at], item)
			} else {
				result = append(result, item)
			}
		}
		return result
	}
	return theirs
}

func nameOf(item any) string {
	fields, _ := item.(object)
	name, _ := fields["name"].(string)
	return name
}

// CheckPod refuses additions to a pod's manifest that are misplaced, or that the provider sets itself.
func CheckPod(pod object) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(pod)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, key) {
			errs = append(errs, fmt.Errorf("a Pod has no field %q; put it under metadata or spec", key))
		}
	}
	refuse := func(fields any, place, key, remedy string) {
		if fields, _ := fields.(object); fields[key] != nil {
			errs = append(errs, fmt.Errorf("%s.%s is set by the provider; %s", place, key, remedy))
		}
	}
	refuse(pod["metadata"], "metadata", "name", "remove it")
	refuse(pod["metadata"], "metadata", "namespace", "set controller.namespace instead")
	refuse(pod["spec"], "spec", "restartPolicy", "remove it, and set the run's retries instead")
	spec, _ := pod["spec"].(object)
	containers, _ := spec["containers"].([]any)
	for i, container := range containers {
		place, name := fmt.Sprintf("spec.containers[%d]", i), nameOf(container)
		if name != "" && name != containerName {
			// A container beside ours would keep the pod running once the controller has ended.
			errs = append(errs, fmt.Errorf("%s is named %q, and the pod's one container is %q; use that name, "+
				"or give a sidecar in spec.initContainers with restartPolicy = \"Always\"", place, name, containerName))
		}
		refuse(container, place, "image", "set controller.image instead")
		refuse(container, place, "args", "remove it")
	}
	return errors.Join(errs...)
}
