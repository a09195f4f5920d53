package sshaccess

import (
	"errors"
	"net"
	"os"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/unixsocket"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
)

// offer returns the options that make ssh offer this key and no other. A server hangs up on an agent that offers many.
func (a *Access) offer(key job.Key) ([]string, error) {
	return a.keyOptions.get(key, func() (options []string, err error) {
		switch {
		case key.Public != "":
			options, err = a.offerFromAgent(key.Public)
		case key.File != "":
			options, err = a.offerFile(key.File)
		}
		if err != nil || key.Certificate == "" {
			return options, err
		}
		path := a.newPath("certificate")
		err = os.WriteFile(path, []byte(sshkeys.Tidy(key.Certificate)), 0o600)
		return append(options, settings("CertificateFile="+path)...), err
	})
}

// offerFromAgent starts an agent for a key that the provider signs with.
func (a *Access) offerFromAgent(public string) ([]string, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(public))
	if err != nil {
		return nil, err
	}
	socket, file := a.newPath("a"), a.newPath("key")+".pub"
	return settings("IdentityAgent="+socket, "IdentityFile="+file, "IdentitiesOnly=yes"), errors.Join(
		os.WriteFile(file, ssh.MarshalAuthorizedKey(key), 0o600),
		unixsocket.Serve(a.ctx, socket, &a.serving, func(conn *net.UnixConn) { a.serveAgent(conn, key) }),
	)
}

// offerFile gives ssh the key file under a plain name, since it expands % and ${} in a path.
func (a *Access) offerFile(file string) ([]string, error) {
	link := a.newPath("key")
	err := errors.Join(os.Symlink(file, link), os.Symlink(file+".pub", link+".pub"))
	return settings("IdentityFile="+link, "IdentitiesOnly=yes"), err
}
