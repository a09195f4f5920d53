package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/send"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// The values of Block.Engine.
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

// Block is a controller block.
type Block struct {
	Image, Engine string
	Args, Files   []string

	Kubeconfig, Context, Namespace string
	Pod                            map[string]any
}

// Remote starts controllers in containers or pods, which share no file and no variable with Terraform.
type Remote struct {
	Block
	Rules send.Rules
}

// engine starts containers that run receive_program.sh.
type engine interface {
	open(ctx context.Context, wanted container, report func(string)) (*connection, error)
}

// container is what differs between the tries at starting one controller.
type container struct {
	// mounts are the directories, empty at first, for the job's files.
	mounts []string
	// asNobody replaces the image's user.
	asNobody bool
}

// nobody is the one user other than root for which nearly every image has an account.
const nobody = 65534

func (c container) command() []string {
	return append([]string{"/bin/sh", "-c", receiveProgram, "sh", mark, programDir}, c.mounts...)
}

func (c container) allMounts() []string { return append(slices.Clip(c.mounts), programDir) }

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
			return cluster{r.Block, path}, nil
		default:
			return containerEngine{r.Block, path, name}, nil
		}
	}
	return nil, fmt.Errorf("the controller block needs %s, which was not found on PATH; install it, "+
		"or set controller.engine to an engine that this machine has", strings.Join(programs, " or "))
}

// Start starts a container, and the controller in it.
func (r Remote) Start(ctx context.Context, j job.Job, report func(string)) (Started, error) {
	engine, err := r.engine()
	if err != nil {
		return Started{}, err
	}
	files := &sentFiles{agent: j.Env["SSH_AUTH_SOCK"]}
	if files.Selection, j, err = send.Select(j, r.Rules); err != nil {
		return Started{}, err
	}
	j.BinDir = "" // It is a directory of Terraform's machine.
	j.Transfer.Program = programDir + "/" + job.ControllerName
	j.Transfer.Agent = files.agent != ""
	if err := leaveKeyFilesToAgent(&j); err != nil {
		return Started{}, err
	}
	report("starting a controller from " + r.Image)
	for wanted := (container{mounts: j.Transfer.Mounts}); ; {
		stream, err := engine.open(ctx, wanted, report)
		if err == nil {
			err = stream.startController(ctx, !wanted.asNobody)
		}
		switch closed, isClosed := errors.AsType[closedError](err); {
		case err == nil:
			return Started{stream, j, files}, nil
		case !wanted.asNobody && (errors.Is(err, errNoAccount) || errors.Is(err, errRunsAsRoot)):
			wanted.asNobody = true
		case isClosed && !slices.Contains(wanted.mounts, closed.dir):
			// The image's user cannot enter a directory above a mount, such as /root, and so loses nothing if it is
			// hidden.
			wanted.mounts = paths.Outermost(append(slices.Clip(wanted.mounts), closed.dir))
		case stream == nil:
			return Started{}, err
		default:
			return Started{}, fmt.Errorf("the controller did not start in the image %s: %w", r.Image, err)
		}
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
