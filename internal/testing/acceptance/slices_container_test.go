//go:build container

package acceptance

import "testing"

func TestAccContainer_slicesThatWriteOneFileDifferentlyFail(t *testing.T) {
	p := newContainerProject(t, "web-1", "web-2")
	p.write("ansible.cfg", "[defaults]\nlog_path = ansible.log\n")
	p.write("site.yml", play(saveJSON("token", "lookup('password', 'token.txt')")))
	p.site("slices = 2")
	p.applyFails("the run changed token.txt, and that could not be kept", "such as another run or slice")

	p.apply()
	p.wantFile("web-1", "token", onHost(p.hosts["web-2"], "token"))
}
