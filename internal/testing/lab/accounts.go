package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The accounts of a host with Options.Accounts. Each accepts the lab's key, and has Password, as root does for su.
const (
	// Admin may use sudo without a password.
	Admin = "lab-admin"
	// Sudoer may use sudo, with the password.
	Sudoer = "lab-sudoer"
	// Guest has no privileges.
	Guest = "lab-guest"
	// Password holds characters that a shell or Jinja would mangle.
	Password = "it's a {{lab}} $word"

	passwordHash = "$6$lab$fy50Zv6QBi4JGUC8Xd1OKHSBgwiCZhnvwNBeycYe8XqFNMxVNO6pUk4dZ8xtWOBiss0wNF/Q2KnXi.hryVnqA1"
)

// writeAccounts writes the host's own copies of the account files. The machine's stay as they are.
func (h *Host) writeAccounts() error {
	passwd, err := os.ReadFile("/etc/passwd")
	if err != nil {
		return err
	}
	group, err := os.ReadFile("/etc/group")
	if err != nil {
		return err
	}
	shadow := fmt.Appendf(nil, "root:%s:19000::::::\n", passwordHash)
	if !strings.Contains(string(passwd), "\nsshd:") {
		passwd = append(passwd, "sshd:x:60999:65534::/var/empty:/bin/false\n"...)
	}
	var errs []error
	for i, name := range []string{Admin, Sudoer, Guest} {
		id, home := 61000+i, h.file(name)
		passwd = fmt.Appendf(passwd, "%s:x:%d:%d::%s:/bin/sh\n", name, id, id, home)
		group = fmt.Appendf(group, "%s:x:%d:\n", name, id)
		shadow = fmt.Appendf(shadow, "%s:%s:19000::::::\n", name, passwordHash)
		errs = append(errs, os.Mkdir(home, 0o755), os.Chown(home, id, id))
	}
	sudoers := fmt.Sprintf(`Defaults env_keep += "LAB_HOST LAB_DIR", !fqdn, timestamp_timeout=0
root ALL=(ALL:ALL) ALL
%s ALL=(ALL:ALL) NOPASSWD: ALL
%s ALL=(ALL:ALL) ALL
`, Admin, Sudoer)
	return errors.Join(append(errs,
		os.WriteFile(h.file("passwd"), passwd, 0o644), os.WriteFile(h.file("group"), group, 0o644),
		os.WriteFile(h.file("shadow"), shadow, 0o600), os.WriteFile(h.file("sudoers"), []byte(sudoers), 0o440))...)
}

// AccountFile is the path of the host's own passwd, group, shadow or sudoers. Edit it in place: it is mounted.
func (h *Host) AccountFile(name string) string { return filepath.Join(h.etc, name) }

// withAccounts makes a command run in a mount namespace that has the host's account files in /etc.
func (h *Host) withAccounts(argv []string) []string {
	const script = `for f in passwd group shadow sudoers; do mount --bind "$0/$f" "/etc/$f" || exit; done; exec "$@"`
	return append([]string{"unshare", "--mount", "sh", "-c", script, h.etc}, argv...)
}
