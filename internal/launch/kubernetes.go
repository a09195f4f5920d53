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
	// scheduleLimit is how long a pod may be unschedulable. It gives the pods of the run before time to go.
	scheduleLimit = 10 * time.Second
	// pendingLimit is how long a pod may take to run, which includes pulling its image.
	pendingLimit = 15 * time.Minute
)

// cluster starts pods, with kubectl.
type cluster struct {
	Controller
	path string
}

// kubectlArgs returns the arguments for one of kubectl's commands.
func (c cluster) kubectlArgs(command ...string) []string {
	var args []string
	for _, option := range [][2]string{{"kubeconfig", c.Kubeconfig}, {"context", c.Context}, {"namespace", c.Namespace}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	return slices.Concat(args, c.Args, command)
}

func (c cluster) open(ctx context.Context, command, mounts []string, report func(string)) (*connection, error) {
	name, err := c.startPod(ctx, command, mounts, false, report)
	if errors.Is(err, errRunsAsRoot) {
		name, err = c.startPod(ctx, command, mounts, true, report)
	}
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
func (c cluster) startPod(ctx context.Context, command, mounts []string, asNobody bool, report func(string)) (string, error) {
	name := newName()
	manifest, err := json.Marshal(c.manifest(name, command, mounts, asNobody))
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
		waiting, err := status.waitingFor(time.Since(started))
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
	args := c.kubectlArgs("delete", "pod", name, "--wait=false", "--ignore-not-found")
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

// waitingFor returns what a pod of some age still waits for. That is "" once it runs, or with an error if it never will.
func (s podStatus) waitingFor(age time.Duration) (string, error) {
	if err := s.ended(); err != nil {
		return "", err
	}
	waiting := "Pending"
	for _, condition := range s.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			waiting = condition.String()
			if condition.Reason == "Unschedulable" && age > scheduleLimit {
				return "", errors.New(waiting)
			}
		}
	}
	for _, container := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		switch why := container.State.Waiting; {
		case container.Name == containerName && container.State.Running != nil:
			return "", nil
		case why == nil:
		case strings.Contains(why.Message, "runAsNonRoot"):
			return "", fmt.Errorf("%v; %w", why, errRunsAsRoot)
		case !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, why.Reason):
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
