package lab

import (
	"net"
	"strconv"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestHost_sessionKnowsItsHost(t *testing.T) {
	l, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	h, err := l.Add("web-1", Options{})
	if err != nil {
		t.Fatal(err)
	}
	signer, _ := ssh.ParsePrivateKey([]byte(l.Key.Private))
	hostKey, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(h.HostKey))
	client, err := ssh.Dial("tcp", net.JoinHostPort(h.Address, strconv.Itoa(h.Port)), &ssh.ClientConfig{
		User: l.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.FixedHostKey(hostKey),
	})
	if err != nil {
		t.Fatal(err, h.Log())
	}
	session, err := client.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	if out, err := session.Output("echo $LAB_HOST"); err != nil || string(out) != "web-1\n" {
		t.Errorf("LAB_HOST = %q, %v", out, err)
	}
}
