package launch

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// containerEngine is podman or docker.
type containerEngine struct {
	Block
	path, name string
}

func (e containerEngine) open(_ context.Context, wanted container, _ func(string)) (*connection, error) {
	name := newName()
	return connect(e.path, e.runArgs(name, wanted), func(failure error) error {
		if failure == nil {
			return nil
		}
		// The engine's client may have ended before the container did. Mostly there is none left to remove.
		_, _ = output(context.Background(), nil, e.path, "rm", "--force", name)
		return fmt.Errorf("%s run: %w", e.name, failure)
	})
}

// runArgs returns the engine's arguments. The user's come first, so that ours take precedence.
func (e containerEngine) runArgs(name string, wanted container) []string {
	args := []string{"run"}
	if !slices.ContainsFunc(e.Args, func(arg string) bool { return isOption(arg, "--network", "--net", "--pod") }) {
		args = append(args, "--network=host") // Ansible reaches what Terraform's machine reaches, tunnels included.
	}
	mountOptions := "rw,exec,mode=777"
	if e.name == Podman {
		args = append(args,
			"--http-proxy=false", // podman would pass on Terraform's proxy variables.
			// It looks for these keys even without a terminal, and its remote client refuses an empty list.
			"--detach-keys="+strings.Join(strings.Split(name, ""), ","),
		)
		// The mount must not take over the image's files. U gives it to the image's user, since runc can keep the mode
		// of a directory that the image has.
		mountOptions = "rw,exec,mode=755,notmpcopyup,U"
	}
	if wanted.asNobody {
		args = append(args, fmt.Sprintf("--user=%d:0", nobody))
	}
	args = append(append(args, e.Args...),
		"--rm", "--interactive", "--name="+name, "--label="+managedBy+"="+managedByValue, "--stop-timeout=0",
		"--log-driver=none", // The stream holds secrets.
	)
	for _, mount := range wanted.allMounts() {
		args = append(args, "--tmpfs="+mount+":"+mountOptions)
	}
	return slices.Concat(args, []string{"--", e.Image}, wanted.command())
}

func isOption(arg string, names ...string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return slices.Contains(names, name)
}

// CheckRunArg refuses an argument for podman or docker that would break the stream, log it, or keep the container.
func CheckRunArg(arg string) error {
	shortFlags := strings.HasPrefix(arg, "-") && strings.Trim(arg, "-dit") == "" && strings.ContainsAny(arg, "dt")
	if shortFlags || isOption(arg, "--detach", "--tty", "--interactive", "--attach", "-a", "--detach-keys",
		"--log-driver", "--log-opt", "--name", "--rm", "--restart") {
		return fmt.Errorf("%s cannot be used, since the provider names, attaches and removes the container itself, "+
			"and keeps its output out of the engine's log; remove it", arg)
	}
	return nil
}
