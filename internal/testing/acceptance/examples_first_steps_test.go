package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const guidesDir = "../../../templates/guides"

// codeBlock matches the line before a fenced block, the block's language and its content.
var codeBlock = regexp.MustCompile("(?s)([^\n]*)\n\n?```(\\w+)\n(.*?)```")

func readGuide(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(guidesDir, name))
	must(t, err)
	return string(content)
}

// useCLIAsTerraform makes the word terraform in a shell command start the CLI under test.
func (p *project) useCLIAsTerraform() {
	program, err := exec.LookPath(cli)
	must(p.t, err)
	bin := filepath.Join(p.home, "bin")
	must(p.t, os.Mkdir(bin, 0o755))
	must(p.t, os.Symlink(program, filepath.Join(bin, "terraform")))
	p.env = append(p.env, "PATH="+bin+":"+os.Getenv("PATH"), "TF_CLI_ARGS=-no-color")
}

// The page's blocks are files to save, commands to run, and lines that the last command printed.
func TestAccExample_firstStepsPageWorksAsWritten(t *testing.T) {
	p := newProject(t, "web-1")
	p.remove("versions.tf")
	p.remove("lab.tf.json")
	p.useCLIAsTerraform()
	host, emptyConfig := p.hosts["web-1"], filepath.Join(p.home, "empty.tfrc")
	p.write(emptyConfig, "")
	p.env = append(p.env, "TF_CLI_CONFIG_FILE="+emptyConfig, "TF_INPUT=1", "CI=true")
	ownValues := strings.NewReplacer(`"192.0.2.10"`, fmt.Sprintf("%q", host.Address), "= 22\n",
		fmt.Sprintln("=", host.Port),
		`"ubuntu"`, fmt.Sprintf("%q", p.lab.User), `"~/.ssh/id_ed25519"`, fmt.Sprintf("%q", p.lab.KeyFile))
	fileName := regexp.MustCompile("Save this as `(.+)`:$")

	var printed string
	var greetings []string
	for _, block := range codeBlock.FindAllStringSubmatch(readGuide(t, "first-steps.md"), -1) {
		file, language, content := fileName.FindStringSubmatch(block[1]), block[2], block[3]
		switch {
		case file != nil:
			p.write(file[1], ownValues.Replace(content))
		case language == "text":
			p.contains(printed, strings.Split(content, "\n")...)
		case language == "shell" && strings.HasPrefix(content, "make "):
			p.runInClone(content)
		case language == "shell":
			if !strings.Contains(p.read("main.tf"), host.Address) {
				t.Fatal("the page's address is no longer the one that this test replaces")
			}
			printed = p.exec("bash", "-c", "yes yes | bash -ec \"$0\"", content)
			greetings = append(greetings, onHost(host, "hello.txt"))
		default:
			t.Fatalf("this block is neither saved nor run:\n%s", content)
		}
	}
	const first = "Hello from web-1!\n"
	if got, want := fmt.Sprintf("%q", greetings), fmt.Sprintf("%q",
		[]string{first, first, first + "Managed by Terraform.\n", ""}); got != want {
		t.Errorf("hello.txt after each step: %s, want %s", got, want)
	}
}

// runInClone runs a command in this repository, with the project's home and Go's real caches.
func (p *project) runInClone(command string) {
	settings, err := exec.Command("go", "env").Output()
	must(p.t, err)
	cmd, out := p.command("bash", "-ec", "set -a\n"+string(settings)+"\n"+command)
	cmd.Dir = "../../.."
	if err := cmd.Run(); err != nil {
		p.t.Fatalf("%s: %v\n%s", command, err, out)
	}
}
