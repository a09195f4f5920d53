package provider

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

func decodeSSH(n tfvalue.Node) runner.SSH {
	bastion := n.Get("bastion")
	checking := n.Get("host_key_checking").OneOf(string(job.AcceptNew), string(job.Strict), string(job.Off))
	return runner.SSH{
		Login:            decodeLogin(n),
		Password:         oneOf(n, "password", "password_wo").String(),
		Checking:         job.Checking(checking),
		KnownHosts:       n.Get("known_hosts").String(checkKnownHosts),
		WaitTimeout:      n.Get("wait_timeout").Duration(),
		WaitForCloudInit: n.Get("wait_for_cloud_init").Bool(),
		ProxyCommand:     decodeProxyCommand(n),
		Bastion: runner.Bastion{
			Login:   decodeLogin(bastion),
			Address: bastion.Get("address").String(notBlank, inventory.CheckAddress),
			HostKey: bastion.Get("host_key").String(checkHostKey),
		},
	}
}

func decodeProxyCommand(ssh tfvalue.Node) []string {
	command := ssh.Get("proxy_command")
	oneOf(ssh, "bastion", "proxy_command")
	words, isList := command.Value.([]any)
	switch {
	case !isList:
	case len(words) == 0 || words[0] == "":
		command.Fail("Invalid value", errors.New("it names no program; start the list with one, or set it to null"))
	case len(words) == 1 && strings.Contains(fmt.Sprint(words[0]), " %"):
		command.Fail("Invalid value",
			errors.New(`no shell splits it; give each word an element of its own, as in ["nc", "%h", "%p"]`))
	}
	return command.Strings(checkProxyWord)
}

var proxyTokens = strings.NewReplacer("%%", "", "%h", "", "%p", "", "%r", "")

func checkProxyWord(word string) error {
	switch {
	case strings.ContainsFunc(word, unicode.IsControl):
		return errors.New("it holds a line break or another control character; remove that, as with trimspace()")
	case strings.Contains(proxyTokens.Replace(word), "%"):
		return errors.New("only %h, %p and %r are filled in; write a percent sign as %%")
	}
	return nil
}

func checkKnownHosts(text string) error {
	_, err := sshkeys.ParseKnownHosts(text)
	return err
}

func decodeLogin(n tfvalue.Node) runner.Login {
	oneOf(n, "private_key", "private_key_wo", "private_key_file")
	return runner.Login{
		User:           n.Get("user").String(inventory.CheckUser),
		Port:           decodePort(n),
		PrivateKey:     privateKey(n).String(notBlank),
		PrivateKeyFile: n.Get("private_key_file").String(notBlank),
		Passphrase:     oneOf(n, "passphrase", "passphrase_wo").String(),
		Certificate: n.Get("certificate").String(func(text string) error {
			_, err := sshkeys.ParseCertificate(text)
			return err
		}),
	}
}

func privateKey(login tfvalue.Node) tfvalue.Node {
	return oneOf(login, "private_key", "private_key_wo")
}

// oneOf returns whichever of some attributes is set, and refuses two.
func oneOf(n tfvalue.Node, names ...string) tfvalue.Node {
	chosen := n.Get(names[0])
	for _, name := range names[1:] {
		switch other := n.Get(name); {
		case !other.IsSet():
		case !chosen.IsSet() || chosen.IsUnknown():
			chosen = other
		case !other.IsUnknown():
			other.Fail("Conflicting attributes", fmt.Errorf("%s is set too; keep one of them", chosen.Place()))
		}
	}
	return chosen
}

// checkSSH refuses keys that cannot be used. It needs the provider's defaults, which validation does not have.
// settled says that none of them is unknown.
func checkSSH(n tfvalue.Node, hostKeys map[string]tfvalue.Node, ssh runner.SSH, settled bool) {
	settled = settled && tfvalue.Known(n.Value)
	check := func(key tfvalue.Node, passphrase, certificate string) {
		text, _ := key.Value.(string)
		signer, err := sshkeys.ParsePrivateKey(text, passphrase)
		if text == "" || errors.Is(err, sshkeys.ErrPassphraseMissing) && !settled {
			return
		}
		parsed, _ := sshkeys.ParseCertificate(certificate) // decodeLogin has reported a bad one.
		if err == nil && parsed != nil && !sshkeys.Certifies(parsed, signer) {
			err = errors.New("the certificate is for another key; give the one that was made for this key")
		}
		key.Fail("Unusable private key", err)
	}
	check(privateKey(n), ssh.Passphrase, ssh.Certificate)
	bastion := ssh.BastionLogin()
	check(privateKey(n.Get("bastion")), bastion.Passphrase, bastion.Certificate)
	for _, key := range hostKeys {
		check(key, ssh.Passphrase, "")
	}
}
