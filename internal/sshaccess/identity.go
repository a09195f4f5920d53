package sshaccess

import (
	"errors"
	"net"
	"os"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshkeys"
)

// identity returns the options that make ssh offer this key and no other: a server hangs up on an agent that offers many.
func (a *Access) identity(key job.Key) ([]string, error) {
	return once(a, &a.identities, key, func() (settings []string, err error) {
		switch {
		case key.Public != "":
			settings, err = a.served(key.Public)
		case key.File != "":
			settings, err = a.linked(key.File)
		}
		if err != nil || key.Certificate == "" {
			return settings, err
		}
		path := a.newPath("certificate")
		return append(settings, options("CertificateFile="+path)...), os.WriteFile(path, []byte(sshkeys.Tidy(key.Certificate)), 0o600)
	})
}

// served starts an agent for a key that the provider signs with.
func (a *Access) served(public string) ([]string, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(public))
	if err != nil {
		return nil, err
	}
	socket, file := a.newPath("a"), a.newPath("key")+".pub"
	return options("IdentityAgent="+socket, "IdentityFile="+file, "IdentitiesOnly=yes"), errors.Join(
		os.WriteFile(file, ssh.MarshalAuthorizedKey(key), 0o600),
		a.listen(socket, func(conn net.Conn) { a.serveAgent(conn, key) }),
	)
}

// linked gives ssh the key file under a plain name, since it expands % and ${} in a path.
func (a *Access) linked(file string) ([]string, error) {
	link := a.newPath("key")
	return options("IdentityFile="+link, "IdentitiesOnly=yes"), errors.Join(os.Symlink(file, link), os.Symlink(file+".pub", link+".pub"))
}
