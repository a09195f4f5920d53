package lab

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"strings"
)

// Namespace makes a network namespace, with only its loopback, and returns its name. It needs root.
func (l *Lab) Namespace() (string, error) {
	name := fmt.Sprintf("lab%08x", rand.Uint32())
	if err := ip("netns", "add", name); err != nil {
		return "", err
	}
	l.onClose(func() error { return ip("netns", "delete", name) })
	return name, ip("-n", name, "link", "set", "lo", "up")
}

// Link is a cable between two network namespaces.
type Link struct {
	// Near and Far are the addresses of its ends.
	Near, Far string

	farNamespace, farDevice string
}

// Subnet returns the first three bytes of a /24 in the range that is reserved for network tests. No other lab, of any
// process, gets it until this one is closed.
func (l *Lab) Subnet() (string, error) {
	const subnets = 512
	for _, n := range rand.Perm(subnets) {
		subnet := fmt.Sprintf("198.%d.%d", 18+n/256, n%256)
		// A name in the abstract socket namespace is a lock that a killed process does not leave behind.
		if claim, err := net.Listen("unix", "@lab-"+subnet); err == nil {
			l.onClose(claim.Close)
			if !hasAddress(subnet + ".1") { // The kernel takes a moment to remove a closed lab's links.
				return subnet, nil
			}
		}
	}
	return "", errors.New("no subnet of 198.18.0.0/15 is free")
}

func hasAddress(address string) bool {
	listener, err := net.Listen("tcp", address+":0")
	return err == nil && listener.Close() == nil
}

// Connect links two namespaces over a Subnet. An empty near is this process's own namespace.
// The link goes when the far namespace does.
func (l *Lab) Connect(near, far, subnet string) (Link, error) {
	device := fmt.Sprintf("lab%08x", rand.Uint32())
	link := Link{Near: subnet + ".1", Far: subnet + ".2", farNamespace: far, farDevice: device + "f"}
	for _, step := range [][]string{
		{near, "link", "add", device, "type", "veth", "peer", "name", link.farDevice, "netns", far},
		{near, "address", "add", link.Near + "/24", "dev", device},
		{near, "link", "set", device, "up"},
		{far, "address", "add", link.Far + "/24", "dev", link.farDevice},
		{far, "link", "set", link.farDevice, "up"},
	} {
		args := step[1:]
		if step[0] != "" {
			args = append([]string{"-n"}, step...)
		}
		if err := ip(args...); err != nil {
			return Link{}, err
		}
	}
	return link, nil
}

// Cut makes the far end drop every packet, without a word to the near end.
func (k Link) Cut() error {
	return ip("-n", k.farNamespace, "address", "flush", "dev", k.farDevice)
}

func ip(args ...string) error {
	if out, err := exec.Command("ip", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return nil
}
