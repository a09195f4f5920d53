package uv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
)

var (
	releasePattern = regexp.MustCompile(`^(\d{1,3})\.(\d{1,3})\.\d+((a|b|rc)\d+|\.post\d+)?$`)
	// A name, its extras, and then nothing, versions, a marker or a URL.
	requirementPattern = regexp.MustCompile(
		`^[A-Za-z0-9][\w.-]*\s*(\[[\w.,\s-]*\])?\s*($|(==|[!~]=|[<>(;]).*|@\s*[\w+]+://.*)$`)
	archivePattern = regexp.MustCompile(`^[^@]*\.(whl|zip|tar\.gz)$`)
)

// Requirements is what an installation holds.
type Requirements struct {
	// Version is the release of ansible-core. It has passed CheckVersion.
	Version string
	// Packages are installed beside it. Each has passed CheckPackage.
	Packages []string
}

func cleanVersion(version string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(version)), "v")
}

// CheckVersion refuses what is not one release of ansible-core that the provider supports.
func CheckVersion(version string) error {
	_, err := minorOf(version)
	return err
}

func minorOf(version string) (int, error) {
	version = cleanVersion(version)
	match := releasePattern.FindStringSubmatch(version)
	if match == nil {
		return 0, fmt.Errorf(`%q does not name one release of ansible-core; give all three numbers, such as %q, `+
			"so that every machine installs the same", version, ansible.UsualVersion)
	}
	major, _ := strconv.Atoi(match[1]) // The pattern took only digits.
	minor, _ := strconv.Atoi(match[2])
	switch {
	case major > 2:
		return 0, fmt.Errorf(`%s is not a version of ansible-core, which has versions such as %q; `+
			`for the package ansible, add "ansible==%[1]s" to python_packages`, version, ansible.UsualVersion)
	case ansible.IsTooOld(version):
		return 0, fmt.Errorf("ansible-core %s is too old; use %s or later", version, ansible.OldestVersion)
	}
	return minor, nil
}

// CheckPackage refuses what is not one requirement: uv would take it for an option, a path or several lines.
// The error leaves the text out, since a URL may hold a password.
func CheckPackage(requirement string) error {
	requirement = strings.TrimSpace(requirement)
	if !requirementPattern.MatchString(requirement) || archivePattern.MatchString(requirement) ||
		strings.ContainsFunc(requirement, unicode.IsControl) || strings.HasSuffix(requirement, `\`) {
		return errors.New(`this is not one Python package; write a name such as "boto3", ` +
			`a name and a version such as "pywinrm==0.5.0", or "name @ URL"`)
	}
	return nil
}

// core returns the requirement for ansible-core.
func (r Requirements) core() string { return "ansible-core==" + cleanVersion(r.Version) }

// packages returns the other requirements as the lines of a requirements file, in an order that depends on nothing.
func (r Requirements) packages() string {
	var lines []string
	for _, requirement := range r.Packages {
		lines = append(lines, strings.TrimSpace(requirement)+"\n")
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

// pythons returns the versions of Python that the ansible-core supports. Its metadata gives only the oldest.
// Each release supports the three newest of its time, and two releases come out for each Python: 2.14 has 3.9 to 3.11.
func (r Requirements) pythons() string {
	minor, _ := minorOf(r.Version) // It has passed.
	oldest := 9 + (minor-14)/2
	return fmt.Sprintf("cpython>=3.%d,<3.%d", oldest, oldest+3)
}
