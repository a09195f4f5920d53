package send

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// reason is why a path is withheld, in words that follow "it is".
type reason string

const (
	isGit       reason = "git's own directory"
	isDataDir   reason = "in Terraform's data directory"
	isState     reason = "Terraform's state"
	isPlan      reason = "a saved plan"
	isSource    reason = "one of Terraform's own files"
	isLoginKey  reason = "a key that the provider logs in with, or holds one"
	isLog       reason = "a log of the provider's"
	isMachines  reason = "a setting of this machine's user"
	unreadable  reason = "not a file that can be read"
	isBytecode  reason = "Python's bytecode"
	isConfigLog reason = "Ansible's log_path"
)

// forbidden returns why a path may cross in neither direction, as far as its name tells.
// Names are compared in lower case, since macOS takes ".GIT" for ".git".
func (s *Selection) forbidden(path string) reason {
	lower := strings.ToLower(path)
	names := strings.Split(lower, "/")
	switch {
	case slices.Contains(names, ".git"):
		return isGit
	case paths.TerraformFileByName(path) == paths.State:
		return isState
	case slices.Contains(s.keyFiles, lower):
		return isLoginKey
	case filepath.Dir(path) == s.LogDir && strings.HasSuffix(lower, ".log"):
		return isLog
	case slices.Contains(names, "__pycache__"):
		return isBytecode
	}
	// Only the last one counts: a module may have a data directory of its own.
	dataDirs := []string{strings.ToLower(s.DataDir)}
	if at := strings.LastIndex(lower+"/", "/.terraform/"); at >= 0 {
		dataDirs = append(dataDirs, lower[:at]+"/.terraform")
	}
	for _, dir := range dataDirs {
		if dir != "" && paths.Within(lower, dir) && !paths.Within(lower, dir+"/modules") &&
			!paths.Within(strings.ToLower(s.places.Terraform), dir) {
			return isDataDir
		}
	}
	return ""
}

// forbiddenContent returns why a regular file may not be sent, whatever its name.
func (s *Selection) forbiddenContent(path string) reason {
	switch paths.TerraformFileByContent(path) {
	case paths.State:
		return isState
	case paths.Plan:
		return isPlan
	}
	file, err := os.Open(path)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 256))
	isPEM := bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte("-----BEGIN"))
	mayHoldKey := isPEM || paths.TerraformFileByName(path) == paths.Configuration
	if err == nil && mayHoldKey {
		content, err = os.ReadFile(path)
	}
	switch {
	case err != nil:
		return unreadable
	case mayHoldKey && slices.ContainsFunc(s.Keys, func(key string) bool { return holdsKey(content, key) }):
		return isLoginKey
	}
	return ""
}

// holdsKey looks for each word of the key, so that line ends, indentation and quoting do not matter.
func holdsKey(content []byte, key string) bool {
	words := strings.Fields(strings.TrimPrefix(key, "\ufeff"))
	absent := func(word string) bool { return !bytes.Contains(content, []byte(word)) }
	return len(words) > 0 && !slices.ContainsFunc(words, absent)
}
