package tfcli

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]Invocation{
		"":                                       {},
		"terraform -chdir=x plan -out p":         {Command: "plan", SavesPlan: true},
		"tofu plan --refresh=0 -out=p -json":     {Command: "plan", SavesPlan: true, NoRefresh: true, JSON: true},
		"terraform plan -destroy":                {Command: "plan", Destroys: true},
		"terraform apply -no-color p":            {Command: "apply", AppliesSavedPlan: true},
		"terraform apply -var-file a.tfvars":     {Command: "apply"},
		"terraform apply -var a=-json -refresh":  {Command: "apply"},
		"terraform apply | -refresh=false":       {Command: "apply", NoRefresh: true},
		"terraform apply -refresh | -refresh=f":  {Command: "apply"},
		`terraform apply | "-json" -var="a=b c"`: {Command: "apply", JSON: true},
	} {
		argv, added, _ := strings.Cut(line, "|")
		got := Parse(strings.Fields(argv), func(name string) string { return map[string]string{"TF_CLI_ARGS_apply": added}[name] })
		if got != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}
