//go:build container

package acceptance

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// cluster is a real etcd, API server and scheduler on loopback. Its one node is the stand-in in
// internal/testing/lab/node. It has the namespace and the Role of examples/kubernetes, and nothing else gives the user
// "terraform" a right.
type cluster struct {
	t   *testing.T
	dir string
}

func startCluster(t *testing.T) cluster {
	c := cluster{t, t.TempDir()}
	etcd, peer, port := "http://127.0.0.1:"+c.freePort(), "http://127.0.0.1:"+c.freePort(), c.freePort()
	server, ca, admin := "https://127.0.0.1:"+port, c.path("apiserver.crt"), rand.Text()
	tokens := ""
	for user, token := range map[string]string{"admin": admin, "terraform": rand.Text()} {
		tokens += fmt.Sprintf("%s,%s,%[2]s,%s\n", token, user, map[string]string{
			"admin": "system:masters", "terraform": "none",
		}[user])
		c.write(user, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: lab,
  contexts: [{name: lab, context: {cluster: lab, user: lab}}], users: [{name: lab, user: {token: %s}}],
  clusters: [{name: lab, cluster: {server: %q, certificate-authority: %q}}]}`, token, server, ca))
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	keyFile := c.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))

	c.start(syscall.SIGKILL, "etcd", "--data-dir="+c.path("data"), "--unsafe-no-fsync", "--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd, "--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer)
	c.start(syscall.SIGKILL, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+c.dir, "--secure-port="+port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--authorization-mode=RBAC", "--token-auth-file="+c.write("tokens", tokens),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer="+server, "--service-account-key-file="+keyFile,
		"--service-account-signing-key-file="+
			keyFile,
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition") // They need the controller manager.
	build := exec.Command("go", "build", "-C", "../lab/node", "-o", c.path("node"))
	build.Stderr = os.Stderr
	must(t, build.Run())
	image(t)
	c.await("ok", "get", "--raw=/readyz")
	c.start(syscall.SIGKILL, "kube-scheduler", "--kubeconfig="+c.path("admin"), "--secure-port=0",
		"--leader-elect=false")
	c.start(syscall.SIGTERM, c.path("node"), server, ca, admin)
	c.await("rolebinding", "apply", "--filename="+filepath.Join(examplesDir, "kubernetes/access.yaml"))
	c.await("stand-in", "get", "nodes")
	return c
}

func (c cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c cluster) write(name, content string) string {
	must(c.t, os.WriteFile(c.path(name), []byte(content), 0o600))
	return c.path(name)
}

func (c cluster) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(c.t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// start runs a program until the test ends, and then sends it the signal.
func (c cluster) start(signal syscall.Signal, program string, args ...string) {
	cmd, out := exec.Command(program, args...), &output{}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PATH="+filepath.Dir(podman)), out, out
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		if log := out.String(); c.t.Failed() {
			c.t.Logf("%s:\n%s", program, log[max(0, len(log)-1000):])
		}
	})
}

// kubectl runs as the administrator, and returns what it prints.
func (c cluster) kubectl(args ...string) string {
	own := []string{"--kubeconfig=" + c.path("admin"), "--cache-dir=" + c.path("cache"), "--namespace=ansible"}
	out, _ := exec.Command("kubectl", append(own, args...)...).CombinedOutput()
	return string(out)
}

// await repeats a command until a line of its output starts with the text.
func (c cluster) await(text string, args ...string) {
	c.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(time.Second) {
		if out := c.kubectl(args...); strings.Contains("\n"+out, "\n"+text) {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatalf("kubectl %v does not print %q:\n%s", args, text, out)
		}
	}
}
