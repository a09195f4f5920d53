package replay

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// addKnownHosts lists each host's key under its address, which is all that plain ssh knows of a host.
// Where the port is set outside Terraform the entry has none, and ssh accepts its key on any port.
func (r *replay) addKnownHosts() {
	var lines []string
	add := func(endpoint, keys string) {
		parsed, _ := sshkeys.ParseHostKeys(keys) // A host that was never reached has none.
		for _, key := range parsed {
			lines = append(lines, knownhosts.Line([]string{strings.ToLower(endpoint)}, key))
		}
	}
	machines := r.Declared.Machines(r.SSH.Port)
	for _, host := range r.Declared.Hosts {
		add(machines.ByName[host.Name].Endpoint, cmp.Or(host.HostKey, r.SSH.Pins.Keys(host.Name)))
	}
	add(net.JoinHostPort(r.SSH.Bastion.Address, cmp.Or(portText(r.SSH.Bastion.Port), "22")), r.SSH.Bastion.HostKey)
	r.add("ssh/known_hosts", strings.Join(append(lines, r.SSH.KnownHosts, ""), "\n"))
	if certificate := r.SSH.Key.Certificate; certificate != "" {
		r.add("ssh/certificate", sshkeys.Tidy(certificate))
	}
}

func portText(port int) string {
	if port == 0 {
		return ""
	}
	return strconv.Itoa(port)
}

// SSHOptions take precedence over Ansible's and the user's, for the hosts and for the bastion.
func (r *replay) SSHOptions() []string {
	options := []string{"UpdateHostKeys=no"}
	if r.SSH.Key.Certificate != "" {
		options = append(options, "CertificateFile="+sshPath(r.path("ssh/certificate")))
	}
	// ssh adds a new key to the first file, so the user's own is only read.
	options = append(options, "UserKnownHostsFile="+sshPath(r.path("ssh/known_hosts"))+" ~/.ssh/known_hosts")
	strictness := map[job.Checking]string{job.Strict: "yes", job.AcceptNew: "accept-new", job.Off: "no"}[r.SSH.Checking]
	if strictness != "" {
		options = append(options, "StrictHostKeyChecking="+strictness)
	}
	return options
}

// BastionArgs are ssh's arguments for logging in to the bastion.
func (r *replay) BastionArgs() (args []string) {
	if user := r.SSH.Bastion.User; user != "" {
		args = append(args, "-l", user)
	}
	if port := r.SSH.Bastion.Port; port != 0 {
		args = append(args, "-p", portText(port))
	}
	if r.BastionKeyFile != "" {
		args = append(args, "-o", "IdentityFile="+sshPath(r.BastionKeyFile))
	}
	return args
}

// sshPath makes a path one literal value of an ssh option.
func sshPath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(path) + `"`
}

// ProxyOption is proxy_command as an option of ssh, which fills in the tokens.
func (r *replay) ProxyOption() string {
	// ssh checks the quotes before the shell sees them, and takes a backslash for an escape even inside single ones.
	escape := strings.NewReplacer("'", `'\''`, `\`, `'\\'`)
	var words []string
	for _, word := range r.SSH.ProxyCommand {
		words = append(words, "'"+escape.Replace(word)+"'")
	}
	return "ProxyCommand=" + strings.Join(words, " ")
}
