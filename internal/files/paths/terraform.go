package paths

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// TerraformFile is a kind of file that Terraform reads or writes.
type TerraformFile int

// The kinds. A state and a plan hold secrets, also in the form that `terraform show -json` gives.
const (
	NotTerraforms TerraformFile = iota
	Configuration
	State
	Plan
)

var (
	configurationName = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)
	stateName         = regexp.MustCompile(`\.tfstate($|[./])`)
	// otherSettings are files beside a configuration that hold credentials as often as it does.
	otherSettings = regexp.MustCompile(`(\.(tfbackend|tftest\.hcl|tfrc)|/(terragrunt\.hcl|\.terraformrc|crash\.log))$`)
)

// TerraformFileByName returns what a path's name says that it is. A plan may have any name.
// Letter case does not count, as on macOS.
func TerraformFileByName(path string) TerraformFile {
	switch lower := strings.ToLower(path); {
	case stateName.MatchString(lower):
		return State
	case configurationName.MatchString(lower):
		return Configuration
	}
	return NotTerraforms
}

// IsTerraformSource tells whether a file is a configuration or a setting of Terraform's, wherever it is. One among a
// playbook's files or templates is there for the hosts.
func (p Places) IsTerraformSource(path string) bool {
	lower := strings.ToLower(path)
	if !configurationName.MatchString(lower) && !otherSettings.MatchString(lower) {
		return false
	}
	below := filepath.Dir(path)[len(commonDir(p.Terraform, path)):] + "/"
	return !strings.Contains(below, "/files/") && !strings.Contains(below, "/templates/")
}

// TerraformFileByContent tells whether a file is a state or a plan, whatever it is called.
func TerraformFileByContent(path string) TerraformFile {
	switch start := bytes.TrimLeft(readStart(path), "\ufeff \t\r\n"); {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")) && IsSavedPlan(path):
		return Plan
	case bytes.HasPrefix(start, []byte("{")):
		return terraformJSON(path)
	}
	return NotTerraforms
}

// terraformJSON goes by the keys at the top, in any order, since a filter such as jq may have sorted them.
// A file that is cut short is known by those that it has.
func terraformJSON(path string) TerraformFile {
	content, _ := os.ReadFile(Native(path)) // What cannot be read is none of Terraform's.
	if !bytes.Contains(content, []byte(`"terraform_version"`)) {
		return NotTerraforms
	}
	keys := map[json.Token]bool{}
	decoder := json.NewDecoder(bytes.NewReader(content[bytes.IndexByte(content, '{'):]))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			keys[key] = true
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	switch {
	case keys["terraform_version"] && keys["format_version"]:
		return Plan
	case keys["terraform_version"] && keys["version"]:
		return State
	}
	return NotTerraforms
}

// readStart returns nothing for what is not a regular file, since opening a pipe could block.
func readStart(path string) []byte {
	if info, err := os.Stat(Native(path)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(Native(path))
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256)) // What cannot be read is none of Terraform's.
	return start
}

// IsSavedPlan tells whether a file is one that `terraform plan -out` wrote.
func IsSavedPlan(path string) bool {
	if len(readStart(path)) == 0 {
		return false
	}
	archive, err := zip.OpenReader(Native(path))
	if err != nil {
		return false
	}
	defer archive.Close()
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return file.Name == "tfplan" })
}

// TerraformFile returns which of Terraform's files a path is, for tracking. Only what lies beside the configuration
// or the playbook is opened, and a configuration elsewhere is a file like any other, such as one that a role ships.
func (p Places) TerraformFile(path string) TerraformFile {
	dir, byName := filepath.Dir(path), TerraformFileByName(path)
	switch isBeside := dir == p.Terraform || dir == p.Playbook; {
	case byName == State:
		return State
	case !isBeside, matchesAny(filepath.Ext(path), ".yml", ".yaml", ".j2"):
		return NotTerraforms
	case strings.Contains(filepath.Base(path), "tfplan"):
		return Plan
	case byName == Configuration:
		return Configuration
	}
	return TerraformFileByContent(path)
}

// IsOwnStateOrPlan tells whether a path is the state or a plan of the configuration that has the resource with this id.
// Those change with every apply, so a run that counted them would never be done.
func (p Places) IsOwnStateOrPlan(path, id string) bool {
	inside, isInside := strings.CutPrefix(path, p.Terraform+"/")
	if isInside && strings.HasPrefix(strings.TrimPrefix(inside, "."), "terraform.tfstate") {
		return true
	}
	if kind := p.TerraformFile(path); kind != State && kind != Plan || TerraformFileByContent(path) == NotTerraforms {
		return false
	}
	if IsSavedPlan(path) {
		return true
	}
	content, _ := os.ReadFile(Native(path)) // What cannot be read counts as changed.
	return id != "" && bytes.Contains(content, []byte(`"`+id+`"`))
}
