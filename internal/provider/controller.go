package provider

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/launch"
)

func controllerBlock(o owner) schema.SingleNestedBlock {
	description := "Runs Ansible in a container or a pod, so that Terraform's machine needs neither Ansible nor " +
		"Python. It replaces the provider's `controller` block as a whole."
	image := "The image that holds Ansible, such as an execution environment. Required."
	switch o {
	case forProvider:
		description = "Runs Ansible in a container or a pod, for every run that has no `controller` block of its own."
	case forResource:
		image += " A change runs the playbook again."
	}
	return schema.SingleNestedBlock{MarkdownDescription: description, Attributes: attributes{
		"image": text(image),
		"engine": text("What runs the image: `\"podman\"`, `\"docker\"` or `\"kubernetes\"`. " +
			"The default, `\"auto\"`, is podman if it is on `PATH`, and otherwise docker."),
		"args": texts("More arguments for `podman run` or `docker run`, or for every `kubectl` command."),
		"files": texts("More files and directories to send to the controller, as paths or glob patterns. " +
			"Relative ones start at Terraform's directory."),
		"kubeconfig": text("For Kubernetes, the path of a kubeconfig file. Defaults to the one that `kubectl` uses."),
		"context":    text("For Kubernetes, the context in the kubeconfig file. Defaults to the current one."),
		"namespace":  text("For Kubernetes, the pod's namespace. Defaults to that of the context."),
		"pod": anything("For Kubernetes, an object with `metadata` and `spec` that is merged into the Pod's " +
			"manifest. The container's name is `ansible`."),
	}}
}

// decodeController reads a controller block, of which only the image reruns. It returns nil if there is none.
func decodeController(n tfvalue.Node) *launch.Block {
	if !n.IsSet() {
		return nil
	}
	image, rest := n.Get("image"), n.NoRerun()
	if n.IsUnknown() {
		return &launch.Block{Image: image.String(), Engine: launch.NotKnownYet}
	}
	if !image.IsSet() {
		image.Fail("Missing image", errors.New("set it to an image that holds Ansible, or remove the controller block"))
	}
	engine, pod := rest.Get("engine"), rest.Get("pod").Dynamic()
	c := &launch.Block{
		Image:      image.String(launch.CheckImage),
		Engine:     engine.OneOf(launch.Auto, launch.Podman, launch.Docker, launch.Kubernetes),
		Files:      rest.Get("files").Strings(notBlank, checkGlob),
		Kubeconfig: rest.Get("kubeconfig").String(notBlank, checkKubeconfigPath),
		Context:    rest.Get("context").String(notBlank),
		Namespace:  rest.Get("namespace").String(notBlank),
	}
	var isObject bool
	c.Pod, isObject = pod.Any().(map[string]any)
	if pod.IsSet() && !pod.IsUnknown() && !isObject {
		pod.WrongShape("an object with metadata and spec; use yamldecode() for YAML")
	}
	pod.Fail("Invalid value", launch.CheckPod(c.Pod))

	if engine.IsUnknown() {
		c.Engine = launch.NotKnownYet
	}
	if c.Engine == launch.Kubernetes || c.Engine == launch.NotKnownYet {
		c.Args = rest.Get("args").Strings()
		return c
	}
	c.Args = rest.Get("args").Strings(launch.CheckRunArg)
	for _, name := range []string{"kubeconfig", "context", "namespace", "pod"} {
		if only := rest.Get(name); only.IsSet() && !only.IsUnknown() {
			only.Fail("Attribute is for Kubernetes", errors.New(`set engine = "kubernetes", or remove it`))
		}
	}
	return c
}

func checkKubeconfigPath(path string) error {
	if strings.Contains(strings.TrimSpace(path), "\n") {
		return errors.New("this is several lines, not a path; write them to a file, and give its path")
	}
	return nil
}
