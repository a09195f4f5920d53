package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode"
)

// CheckHostName refuses a name that Ansible would read as anything but one host.
func CheckHostName(name string) error {
	if isIP(name) {
		return nil
	}
	if strings.ContainsAny(name, "[]") {
		return fmt.Errorf("Ansible would read %q as a range of hosts; choose a name without brackets", name)
	}
	if strings.Contains(name, ":") {
		return fmt.Errorf("Ansible would read %q as a host and a port; choose a name without a colon, and set port",
			name)
	}
	return checkName(name)
}

// CheckGroupName refuses a name that Ansible would read as anything but one group.
func CheckGroupName(name string) error {
	if strings.ContainsAny(name, "[]:") {
		return fmt.Errorf("Ansible would read %q as a pattern; choose a name without brackets or colons", name)
	}
	return checkName(name)
}

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("the name is empty")
	case strings.ContainsFunc(name, isBlankOrControl):
		return fmt.Errorf("the name %q holds a space, a line break or a control character; remove it", name)
	case strings.ContainsAny(name[:1], "-!&~@/"):
		return fmt.Errorf("Ansible would read %q as an option, a pattern or a path; "+
			"choose a name that does not start with %q", name, name[:1])
	case strings.ContainsAny(name, ",*?{}"):
		return fmt.Errorf("Ansible would read %q as a pattern or a template; choose a name without any of , * ? { }",
			name)
	}
	return nil
}

// CheckAddress refuses what ssh would read as anything but a host name or an IP address.
func CheckAddress(address string) error {
	switch {
	case strings.TrimSpace(address) == "":
		return errors.New("the address is empty; check that the machine has this kind of address, " +
			"or leave address out to connect by name")
	case isIP(address):
		return nil
	case strings.Contains(address, "/"):
		return fmt.Errorf("the address %q holds a slash; give the address alone, without a prefix length or a scheme",
			address)
	case strings.ContainsAny(address, ":[]"):
		return fmt.Errorf("the address %q is not a host name or an IP address; "+
			"give it without brackets, and the port in port", address)
	case address[0] == '-' || strings.ContainsFunc(address, isBlankOrControl) ||
		strings.ContainsAny(address, "'`\"$\\;&<>|(){},%@*?!#"):
		return fmt.Errorf("the address %q is not a host name or an IP address", address)
	}
	return nil
}

// CheckUser refuses a login name that could leave its place in an ssh option or in a ProxyCommand's %r.
func CheckUser(user string) error {
	switch {
	case strings.TrimSpace(user) == "":
		return errors.New("the user is empty; leave it out to use the default")
	case user[0] == '-' || strings.HasSuffix(user, `\`) || strings.ContainsFunc(user, unicode.IsControl) ||
		strings.ContainsAny(user, "'`\";&<>|(){}"):
		return fmt.Errorf("%q is not a user name: it starts with a dash, "+
			"or holds a quote, a line break or a shell operator", user)
	}
	return nil
}

func isBlankOrControl(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func isIP(text string) bool {
	address, err := netip.ParseAddr(text)
	// A zone may hold anything at all.
	return err == nil && !strings.ContainsFunc(address.Zone(), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}
