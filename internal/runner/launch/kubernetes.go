package launch

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

//go:embed pod_connect.sh
var podConnect string

const (
	// pendingLimit is how long a pod may take to run, which includes waiting for an autoscaler and pulling the image.
	pendingLimit = 15 * time.Minute
	// pullLimit is how long pulling may keep failing. The kubelet tries again after 10, 20 and 40 seconds.
	pullLimit = 90 * time.Second
)

// cluster starts pods, with kubectl.
type cluster struct {
	Block
	path string
}

// kubectlArgs returns the arguments for one of kubectl's commands.
func (c cluster) kubectlArgs(command ...string) []string {
	var args []string
	for _, option := range [][2]string{
		{"kubeconfig", c.Kubeconfig}, {"context", c.Context}, {"namespace", c.Namespace},
	} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	return slices.Concat(args, c.Args, command)
}

func (c cluster) open(ctx context.Context, wanted container, report func(string)) (*connection, error) {
	name, err := c.startPod(ctx, wanted, report)
	if err != nil {
		return nil, err
	}
	args := c.kubectlArgs("exec", "--stdin", "--container="+containerName, name,
		"--", "/bin/sh", "-c", podConnect, "sh", programDir)
	conn, err := connect(c.path, args, func(failure error) error {
		if failure != nil {
			failure = fmt.Errorf("kubectl exec in the pod %s: %w", name, failure)
			if status, err := c.status(context.Background(), name); err == nil {
				failure = errors.Join(failure, status.ended())
			}
		}
		c.deletePod(name, report)
		return failure
	})
	if err == nil {
		conn.firstLineLimit = commandLimit
	}
	return conn, err
}

// startPod returns the name of a pod that runs. If it fails, it leaves none.
func (c cluster) startPod(ctx context.Context, wanted container, report func(string)) (string, error) {
	name := newName()
	manifest, err := json.Marshal(c.manifest(name, wanted))
	if err != nil {
		return "", err
	}
	// Interrupted, kubectl would not tell whether there is a pod to delete.
	_, err = output(context.WithoutCancel(ctx), manifest, c.path, c.kubectlArgs("create", "--filename=-")...)
	if err != nil {
		return "", fmt.Errorf("the controller's pod could not be created: %w", err)
	}
	if err := c.awaitPod(ctx, name, report); err != nil {
		c.deletePod(name, report)
		return "", fmt.Errorf("the controller's pod %s did not start: %w", name, err)
	}
	return name, nil
}

func (c cluster) awaitPod(ctx context.Context, name string, report func(string)) error {
	started, reported := time.Now(), ""
	lastWithoutPullError := started
	for pause := 200 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		status, err := c.status(ctx, name)
		if err != nil {
			return err
		}
		if !status.failsToPull() {
			lastWithoutPullError = time.Now()
		}
		waiting, err := status.waitingFor(time.Since(started), time.Since(lastWithoutPullError))
		if waiting == "" {
			return err
		}
		if waiting != reported && time.Since(started) > 2*time.Second {
			reported = waiting
			report(fmt.Sprintf("the pod %s is not running yet: %s", name, waiting))
		}
	}
}

func (c cluster) status(ctx context.Context, name string) (podStatus, error) {
	var pod struct{ Status podStatus }
	out, err := output(ctx, nil, c.path, c.kubectlArgs("get", "pod", name, "--output=json")...)
	if err == nil {
		err = json.Unmarshal(out, &pod)
	}
	return pod.Status, err
}

func (c cluster) deletePod(name string, report func(string)) {
	// A kuberc may make kubectl ask first.
	args := c.kubectlArgs("delete", "pod", name, "--wait=false", "--ignore-not-found", "--interactive=false")
	if _, err := output(context.Background(), nil, c.path, args...); err != nil {
		report(fmt.Sprintf("the pod %s could not be deleted: %v", name, err))
	}
}

// cause is how Kubernetes explains a state.
type cause struct {
	Reason, Message string
	ExitCode        int
}

func (c cause) String() string { return strings.Trim(c.Reason+": "+c.Message, ": ") }

type containerStatus struct {
	Name  string
	State struct{ Waiting, Running, Terminated *cause }
}

type podStatus struct {
	cause
	Phase      string
	Conditions []struct {
		cause
		Type, Status string
	}
	InitContainerStatuses, ContainerStatuses []containerStatus
}

var errRunsAsRoot = errors.New("set spec.securityContext.runAsUser in controller.pod to a user other than root")

// pullErrors are those after which the kubelet tries again.
var pullErrors = []string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"}

func (s podStatus) failsToPull() bool {
	return slices.ContainsFunc(slices.Concat(s.InitContainerStatuses, s.ContainerStatuses),
		func(c containerStatus) bool {
			return c.State.Waiting != nil && slices.Contains(pullErrors, c.State.Waiting.Reason)
		})
}

var usualWaits = []string{"", "ContainerCreating", "PodInitializing"}

// waitingFor returns what a pod of some age still waits for. That is "" once it runs, or with an error if it never
// will. failingFor is the time since pulling an image first failed.
func (s podStatus) waitingFor(age, failingFor time.Duration) (string, error) {
	if err := s.ended(); err != nil {
		return "", err
	}
	waiting := "Pending"
	for _, condition := range s.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			waiting = condition.String()
		}
	}
	for _, container := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		switch why := container.State.Waiting; {
		case container.Name == containerName && container.State.Running != nil:
			return "", nil
		case why == nil:
		case strings.Contains(why.Message, "runAsNonRoot"):
			return "", fmt.Errorf("%v; %w", why, errRunsAsRoot)
		case slices.Contains(pullErrors, why.Reason) && failingFor > pullLimit:
			return "", fmt.Errorf("after %v its image still cannot be pulled: %v", pullLimit, why)
		case !slices.Contains(pullErrors, why.Reason) && !slices.Contains(usualWaits, why.Reason):
			return "", errors.New(why.String())
		default:
			waiting = "Pending: " + why.String()
		}
	}
	if age > pendingLimit {
		return "", fmt.Errorf("after %v it is still %s; `kubectl get events` may say why", pendingLimit, waiting)
	}
	return waiting, nil
}

// ended says how the pod has ended, if it has.
func (s podStatus) ended() error {
	var causes []string
	if s.Phase == "Failed" || s.Phase == "Succeeded" {
		causes = append(causes, strings.TrimSpace("its phase is "+s.Phase+" "+s.String()))
	}
	for _, container := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		end := container.State.Terminated
		if end != nil && (container.Name == containerName || causes != nil && end.ExitCode != 0) {
			causes = append(causes,
				fmt.Sprintf("the container %s ended with exit status %d (%v)", container.Name, end.ExitCode, end))
		}
	}
	if causes == nil {
		return nil
	}
	return errors.New(strings.Join(causes, ", and "))
}
