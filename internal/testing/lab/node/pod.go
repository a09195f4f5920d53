package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"strconv"
	"strings"
)

// pod holds the fields that the node acts on. It runs the first container only, and every volume is an emptyDir.
type pod struct {
	Metadata struct{ Name, Namespace, UID, DeletionTimestamp string }
	Spec     struct {
		SecurityContext struct {
			RunAsNonRoot bool
			RunAsUser    *int
			RunAsGroup   int
		}
		Containers []struct {
			Name, Image     string
			Command, Args   []string
			Env             []struct{ Name, Value string }
			VolumeMounts    []struct{ MountPath string }
			SecurityContext struct{ ReadOnlyRootFilesystem bool }
		}
	}
}

func containerName(namespace, pod string) string { return "pod_" + namespace + "_" + pod }

// run runs the pod, and removes it once the context ends.
func (p pod) run(ctx context.Context, api client) {
	path := "/api/v1/namespaces/" + p.Metadata.Namespace + "/pods/" + p.Metadata.Name
	name, c := containerName(p.Metadata.Namespace, p.Metadata.Name), p.Spec.Containers[0]
	report := func(phase, state string, details object) {
		err := api.send(ctx, "PATCH", path+"/status", object{"status": object{
			"phase":             phase,
			"containerStatuses": []object{{"name": c.Name, "image": c.Image, "state": object{state: details}}},
		}})
		if err != nil {
			log.Print(err)
		}
	}
	if reason, message := p.start(name); reason != "" {
		report("Pending", "waiting", object{"reason": reason, "message": message})
	} else {
		report("Running", "running", object{})
		out, _ := exec.CommandContext(ctx, "podman", "wait", name).Output() // It fails only if the pod is deleted.
		if code, _ := strconv.Atoi(strings.TrimSpace(string(out))); code == 0 {
			report("Succeeded", "terminated", object{"reason": "Completed", "exitCode": 0})
		} else {
			report("Failed", "terminated", object{"reason": "Error", "exitCode": code})
		}
	}
	<-ctx.Done()
	if out, err := podman("rm", "--force", "--ignore", "--time=0", name); err != nil {
		log.Print(out)
	}
	if err := api.send(context.Background(), "DELETE", path, object{"gracePeriodSeconds": 0}); err != nil {
		log.Print(err)
	}
}

// start starts the container, or returns the reason and message that a kubelet would give. It pulls no image.
func (p pod) start(name string) (reason, message string) {
	c, security := p.Spec.Containers[0], p.Spec.SecurityContext
	user, err := podman("image", "inspect", "--format={{.Config.User}}", c.Image)
	if err != nil {
		return "ErrImagePull", user
	}
	if security.RunAsUser != nil {
		user = fmt.Sprintf("%d:%d", *security.RunAsUser, security.RunAsGroup)
	}
	account, _, _ := strings.Cut(cmp.Or(user, "0"), ":")
	switch id, err := strconv.Atoi(account); {
	case security.RunAsNonRoot && err != nil:
		return "CreateContainerConfigError",
			"container has runAsNonRoot and image has non-numeric user (" + account +
				"), cannot verify user is non-root"
	case security.RunAsNonRoot && id == 0:
		return "CreateContainerConfigError", "container has runAsNonRoot and image will run as root"
	}

	args := []string{
		"run", "--detach", "--name=" + name, "--user=" + user, "--network=host", "--log-driver=k8s-file",
		"--pull=never",
		"--passwd=false", "--http-proxy=false", "--cap-drop=all", "--security-opt=no-new-privileges",
	}
	if c.SecurityContext.ReadOnlyRootFilesystem {
		args = append(args, "--read-only", "--read-only-tmpfs=false")
	}
	for _, mount := range c.VolumeMounts {
		// Every user can write in an emptyDir. Without U, runc would keep the mode of a directory that the image has.
		args = append(args, "--tmpfs="+mount.MountPath+":exec,mode=777,notmpcopyup,U")
	}
	for _, variable := range c.Env {
		args = append(args, "--env="+variable.Name+"="+variable.Value)
	}
	if c.Command != nil {
		entrypoint, _ := json.Marshal(c.Command) // It is plain data.
		args = append(args, "--entrypoint="+string(entrypoint))
	}
	args = append(args, c.Image)
	for _, arg := range c.Args {
		args = append(args, strings.ReplaceAll(arg, "$$", "$")) // As a kubelet does, when it expands variables.
	}
	if out, err := podman(args...); err != nil {
		return "CreateContainerError", out
	}
	return "", ""
}

func podman(args ...string) (string, error) {
	out, err := exec.Command("podman", args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}
