package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// pipeline runs the jobs of examples/pipeline's workflow, each in a fresh checkout. The project is the developer's
// clone.
type pipeline struct {
	example
	workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct {
				Uses, Run, If string
				With          map[string]string
			}
		}
	}
}

func newPipeline(t *testing.T, hosts ...string) *pipeline {
	p := &pipeline{example: newExample(t, "pipeline", hosts...)}
	must(t, yaml.Unmarshal([]byte(p.read(".github/workflows/terraform.yml")), &p.workflow))
	p.remove("lab.tf.json")
	p.write("backend.tf", strings.Replace(p.read("backend.tf"), "/var/lib/terraform", p.home, 1))
	p.useCLIAsTerraform()
	// Unlike a development override, a mirror works with terraform init.
	p.runInClone("scripts/install " + providerBinary + " 0.1.0")
	p.write(filepath.Join(p.home, "empty.tfrc"), "")
	p.env = append(p.env, "CI=true", "TF_CLI_CONFIG_FILE="+filepath.Join(p.home, "empty.tfrc"))
	for name, value := range p.workflow.Env {
		p.env = append(p.env, name+"="+strings.ReplaceAll(value, "${{ secrets.SSH_PRIVATE_KEY }}", p.lab.Key.Private))
	}
	p.exec("git", "init", "--quiet")
	return p
}

func (p *pipeline) commit() {
	p.exec("git", "add", "--all")
	p.exec("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Change")
}

// job runs a job up to its first command that fails, wants that exit status, and returns what the commands printed.
func (p *pipeline) job(name string, want int) (printed string) {
	p.t.Helper()
	checkout, status := *p.project, 0
	checkout.dir, _ = os.MkdirTemp(p.home, name)
	for _, step := range p.workflow.Jobs[name].Steps {
		artifact := filepath.Join(p.home, "artifacts", step.With["name"])
		action, _, _ := strings.Cut(step.Uses, "@")
		switch {
		case status != 0 && step.If != "always()":
		case action == "hashicorp/setup-terraform" && step.With["terraform_wrapper"] == "false":
			// Without its wrapper, this only puts the CLI on PATH.
		case action == "actions/checkout":
			checkout.exec("git", "clone", "--quiet", p.dir, ".")
		case action == "actions/upload-artifact":
			files, _ := filepath.Glob(checkout.path(step.With["path"]))
			for _, file := range files {
				p.write(filepath.Join(artifact, filepath.Base(file)), checkout.read(file))
			}
		case action == "actions/download-artifact":
			checkout.copyIn(artifact)
		case step.Run != "":
			var out string
			out, status = checkout.try("bash", "-eo", "pipefail", "-c", step.Run)
			printed += out
		default:
			p.t.Fatalf("the test cannot run the step %+v", step)
		}
	}
	if status != want {
		p.t.Fatalf("the job %s ended with %d, want %d\n%s", name, status, want, printed)
	}
	must(p.t, os.RemoveAll(checkout.dir))
	return printed
}

func TestAccExample_pipelineAppliesWhatWasReviewedAndFindsDrift(t *testing.T) {
	const template = "roles/app/templates/app.conf.j2"
	p := newPipeline(t, "web-1")
	p.setHosts("web", "web-1")
	p.commit()
	p.job("plan", 0)
	p.wantFile("web-1", "app.conf", "")
	p.contains(p.job("apply", 0), "[site]   app : Write the settings: 1 changed", `summary = "1 host: 1 changed, in`)
	p.wantFile("web-1", "app.conf", "name=web-1\nworkers=2\n")
	p.contains(p.read(filepath.Join(p.home, "artifacts/logs/site.log")), "app : Write the settings")
	p.lacks(p.read(filepath.Join(p.home, "site.tfstate")), "PRIVATE KEY")
	p.contains(p.job("drift", 0), "No changes.")

	p.write(filepath.Join(p.hosts["web-1"].Dir, "app.conf"), "edited on the host\n")
	p.contains(p.job("drift", 2), "planned_run", "web-1", "app : Write the settings")

	p.write(template, "reviewed\n")
	p.commit()
	p.contains(p.job("plan", 0), "planned_run", template)
	p.write(template, "not reviewed\n")
	p.commit()
	p.contains(p.job("apply", 1), "Error", template)
	p.wantFile("web-1", "app.conf", "edited on the host\n")
	p.job("plan", 0)
	p.job("apply", 0)
	p.wantFile("web-1", "app.conf", "not reviewed\n")

	p.write("site.yml", strings.Replace(p.read("site.yml"), "roles:", "rolez:", 1))
	p.commit()
	p.contains(p.job("plan", 1), "rolez")
}

func TestPipelinesGuide_showsTheCommandsOfTheExample(t *testing.T) {
	workflow, err := os.ReadFile(filepath.Join(examplesDir, "pipeline/.github/workflows/terraform.yml"))
	must(t, err)
	guide := readGuide(t, "pipelines.md")
	for line := range strings.Lines(string(workflow)) {
		if _, command, found := strings.Cut(line, "- run: "); found && !strings.Contains(guide, "\n"+command) {
			t.Errorf("the guide lacks %q", command)
		}
	}
}
