package tfcli

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	// After the command line come TF_CLI_ARGS_apply and TF_CLI_ARGS.
	for line, want := range map[string]Invocation{
		"":                                        {},
		"terraform test":                          {},
		"pulumi-resource-terraform 127.0.0.1:4":   {},
		"wrapper apply":                           {},
		"terraform -chdir=x plan -out p":          {Command: Plan, SavesPlan: true},
		"tofu plan --refresh=0 -out=p -json":      {Command: Plan, SavesPlan: true, NoRefresh: true, JSON: true},
		"terraform plan -destroy":                 {Command: Plan, Destroys: true},
		"/bin/terraform1.15.5 destroy":            {Command: Apply, Destroys: true},
		"terraform apply -no-color p":             {Command: Apply, AppliesSavedPlan: true},
		"terraform apply p -no-color":             {Command: Apply, AppliesSavedPlan: true},
		"terraform apply -new-option value":       {Command: Apply},
		"terraform apply -var-file p":             {Command: Apply},
		"terraform apply -var a=-json -refresh":   {Command: Apply},
		"terraform apply | -refresh=false":        {Command: Apply, NoRefresh: true},
		"terraform apply -refresh | -refresh=f":   {Command: Apply},
		"terraform apply | -refresh=f | -refresh": {Command: Apply},
		`terraform apply | "-json" -var "a= p"`:   {Command: Apply, JSON: true},
	} {
		parts := strings.Split(line+"||", "|")
		env := map[string]string{"TF_CLI_ARGS_apply": parts[1], "TF_CLI_ARGS": parts[2]}
		got := Parse(strings.Fields(parts[0]), func(name string) string { return env[name] }, func(path string) bool {
			return path == "p"
		})
		if got != want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}
