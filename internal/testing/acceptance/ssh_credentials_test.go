package acceptance

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/testing/lab"
)

func TestAccSSH_keysInEveryFormLogIn(t *testing.T) {
	p := newProject(t)
	p.write("site.yml", recordingPlaybook)
	keygen := func(name string, args ...string) {
		p.exec("ssh-keygen", append([]string{"-q", "-f", name, "-N"}, args...)...)
	}
	keygen("ecdsa", "", "-t", "ecdsa")
	keygen("pem", "", "-t", "rsa", "-b", "2048", "-m", "PEM")
	keygen("pkcs8", "", "-t", "ecdsa", "-m", "PKCS8")
	keygen("locked", "two words", "-t", "ed25519")
	keygen("lockedpem", "two words", "-t", "rsa", "-b", "2048", "-m", "PEM")
	for _, name := range []string{"crlf", "bare", "indented", "signed", "ca"} {
		keygen(name, "", "-t", "ed25519")
	}
	p.write("crlf", "\uFEFF"+strings.ReplaceAll(p.read("crlf"), "\n", "\r\n"))
	p.write("bare", strings.TrimSpace(p.read("bare")))
	p.write("indented", "  "+strings.ReplaceAll(p.read("indented"), "\n", "\n  "))
	p.exec("ssh-keygen", "-q", "-s", "ca", "-I", "test", "-n", p.lab.User, "signed.pub")
	names := []string{"ecdsa", "pem", "pkcs8", "locked", "lockedpem", "crlf", "bare", "indented"}
	for _, name := range names {
		must(t, p.addHost(name, lab.Options{}).Authorize(p.read(name+".pub")))
	}
	must(t, p.addHost("signed", lab.Options{Config: []string{"TrustedUserCAKeys " + p.path("ca.pub")}}).Authorize())
	p.siteWithSSH(`user = local.user
		private_key = file("signed")
		certificate = file("signed-cert.pub")
		passphrase = "two words"
		wait_timeout = "5s"`, `private_key = host.key == "signed" ? null : file(host.key)`, "")
	p.apply()
	for _, name := range append(names, "signed") {
		p.wantRuns(name, "ran")
	}
}

func TestAccSSH_malformedKeyFailsAtPlan(t *testing.T) {
	p := newProject(t, "web-1")
	p.write("site.yml", recordingPlaybook)
	p.exec("ssh-keygen", "-q", "-f", "locked", "-N", "right", "-t", "ed25519")
	p.exec("ssh-keygen", "-q", "-s", p.lab.KeyFile, "-I", "test", "locked.pub")
	for ssh, want := range map[string]string{
		`private_key = local.key_file`:                                     "ssh.private_key: this looks like a path",
		`private_key_wo = file("locked.pub")`:                              "ssh.private_key_wo: this is a public key",
		`private_key = file("locked")`:                                     "set passphrase",
		"private_key = file(\"locked\")\npassphrase = \"wrong\"":           "the passphrase does not open the key",
		`private_key = substr(local.key, 0, 200)`:                          "damaged",
		`private_key = replace(local.key, "\n", " ")`:                      "lost its line breaks",
		"private_key = local.key\ncertificate = file(\"locked-cert.pub\")": "the certificate is for another key",
		"private_key = local.key\nprivate_key_file = local.key_file":       "keep one of them",
		`known_hosts = "~/.ssh/known_hosts"`:                               "pass its content with file()",
	} {
		p.siteWithSSH(ssh, "", "")
		p.lacks(p.planFails(want), strings.Split(p.lab.Key.Private, "\n")[2])
	}
	p.siteWithSSH("", `private_key = "id_rsa"`, "")
	p.planFails("host[0].private_key: this looks like a path")
}

// userAgent serves an agent of the user's own, with some keys that no host knows before the given ones.
func (p *project) userAgent(decoys int, keys ...lab.Key) {
	keyring := agent.NewKeyring()
	for range decoys {
		decoy, err := lab.NewKey()
		must(p.t, err)
		keys = append([]lab.Key{decoy}, keys...)
	}
	for _, key := range keys {
		private, err := ssh.ParseRawPrivateKey([]byte(key.Private))
		must(p.t, err)
		must(p.t, keyring.Add(agent.AddedKey{PrivateKey: private, Comment: "users-own"}))
	}
	listener, err := net.Listen("unix", filepath.Join(p.home, "agent"))
	must(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				if agent.ServeAgent(keyring, conn) == io.EOF {
					_ = conn.Close()
				}
			}()
		}
	}()
	p.env = append(p.env, "SSH_AUTH_SOCK="+listener.Addr().String())
}

func TestAccSSH_usersAgentServesWhenNoKeyIsGiven(t *testing.T) {
	p := newProject(t, "web-1")
	p.userAgent(1, p.lab.Key)
	p.write("site.yml", recordingPlaybook)
	p.siteWithSSH("user = local.user", "", "")
	p.apply()
	p.wantRuns("web-1", "ran")
}

func TestAccSSH_crowdedAgentIsForwardedAndNotOffered(t *testing.T) {
	p := newProject(t, "web-1")
	p.userAgent(11)
	p.write("site.yml", play(`{shell: 'ssh-add -L | grep -c users-own > "$LAB_DIR/forwarded"'}`))
	p.site(`group_vars = { all = { ansible_ssh_extra_args = "-o ForwardAgent=yes" } }`)
	p.apply()
	p.wantFile("web-1", "forwarded", "11\n")
}
