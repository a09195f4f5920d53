package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// The values of Controller.Engine.
const (
	Auto       = "auto"
	Podman     = "podman"
	Docker     = "docker"
	Kubernetes = "kubernetes"
	// NotKnownYet is for a plan alone.
	NotKnownYet = "not known yet"
)

const (
	// programDir is a mount in every container, for the controller's program and its temporary files.
	programDir = "/run/terraform-ansible"
	// managedBy is a label of every container and pod.
	managedBy, managedByValue = "app.kubernetes.io/managed-by", "terraform-provider-ansible"
)

// Controller is a controller block.
type Controller struct {
	Image, Engine string
	Args, Files   []string

	Kubeconfig, Context, Namespace string
	Pod                            map[string]any
}

// Remote starts controllers in containers or pods, which share no file and no variable with Terraform.
type Remote struct {
	Controller
	Rules send.Rules
}

// engine runs a command in a new container. The mounts are directories that start empty.
type engine interface {
	open(ctx context.Context, command, mounts []string, report func(string)) (*connection, error)
}

// Check makes sure that the engine's program and the controller's are there.
func (r Remote) Check(context.Context, job.Job) error {
	if r.Engine == NotKnownYet {
		return checkProgram()
	}
	_, err := r.engine()
	return errors.Join(err, checkProgram())
}

func (r Remote) engine() (engine, error) {
	programs := map[string][]string{Podman: {Podman}, Docker: {Docker}, Kubernetes: {"kubectl"}}[r.Engine]
	if programs == nil {
		programs = []string{Podman, Docker}
	}
	for _, name := range programs {
		switch path, err := exec.LookPath(name); {
		case err != nil:
		case r.Engine == Kubernetes:
			return cluster{r.Controller, path}, nil
		default:
			return containerEngine{r.Controller, path, name}, nil
		}
	}
	return nil, fmt.Errorf("the controller block needs %s, which was not found on PATH; install it, "+
		"or set controller.engine to an engine that this machine has", strings.Join(programs, " or "))
}

// Start starts a container, and the controller in it. The stream is a *RemoteStream.
func (r Remote) Start(ctx context.Context, j *job.Job, report func(string)) (io.ReadWriteCloser, error) {
	engine, err := r.engine()
	if err != nil {
		return nil, err
	}
	stream := &RemoteStream{agent: j.Env["SSH_AUTH_SOCK"]}
	if stream.files, err = send.Select(j, r.Rules); err != nil {
		return nil, err
	}
	j.BinDir = "" // It is a directory of Terraform's machine.
	j.Transfer = job.Transfer{
		Mounts: stream.files.Mounts, Program: programDir + "/" + job.ControllerName, Agent: stream.agent != "",
	}
	if err := leaveKeyFilesToAgent(j); err != nil {
		return nil, err
	}
	report("starting a controller from " + r.Image)
	for mounts := stream.files.Mounts; ; {
		stream.connection, err = engine.open(ctx, receiveCommand(mounts), append(slices.Clip(mounts), programDir), report)
		if err != nil {
			return nil, err
		}
		stream.home, err = stream.startController(ctx)
		if err == nil {
			return stream, nil
		}
		closed, isClosed := errors.AsType[closedError](err)
		if !isClosed || slices.Contains(mounts, closed.dir) {
			return nil, fmt.Errorf("the controller did not start in the image %s: %w", r.Image, err)
		}
		// The image's user cannot enter a directory above a mount, such as /root, and so loses nothing if it is hidden.
		mounts = paths.Outermost(append(slices.Clip(mounts), closed.dir))
	}
}

// leaveKeyFilesToAgent takes out the key files that only the user's agent can use, since no key is ever sent.
func leaveKeyFilesToAgent(j *job.Job) error {
	for _, key := range []*job.Key{&j.SSH.Key, &j.SSH.Bastion.Key} {
		if key.File != "" && !j.Transfer.Agent {
			return fmt.Errorf("the provider cannot open the key %s, and keys are never sent to a controller; "+
				"set ssh.passphrase, or set SSH_AUTH_SOCK in environment to an agent that holds the key", key.File)
		}
		key.File = ""
	}
	return nil
}

var imageName = regexp.MustCompile(`^\w[^\s\p{C}]*$`)

// CheckImage refuses what an engine would not take as the name of an image.
func CheckImage(image string) error {
	if !imageName.MatchString(image) {
		return fmt.Errorf("%q is not the name of an image; give one such as \"registry.example.com/ansible:1.2\", "+
			"and put the engine's options in controller.args", image)
	}
	return nil
}
