package uv

import (
	"strings"
	"testing"
)

func TestCheckVersion(t *testing.T) {
	for version, want := range map[string]string{
		"2.20.3": "", "2.14.0": "", " v2.20.3\r\n": "", "2.21.0RC1": "",
		"": "three numbers", "2.20": "three numbers", "latest": "three numbers", ">=2.20.3": "three numbers",
		"2.20.*": "three numbers", "2.20.3 --index=x": "three numbers", "2.20.3\n2.19.0": "three numbers",
		"2.13.13": "too old", "2.9.27": "too old", "1.19.0": "too old",
		"13.4.0": `"ansible==13.4.0" to python_packages`,
	} {
		err := CheckVersion(version)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("CheckVersion(%q) = %v, want %q", version, err, want)
		}
	}
}

func TestCheckPackage(t *testing.T) {
	for requirement, valid := range map[string]bool{
		"boto3": true, " boto3\r\n": true, "ansible==13.4.0": true, "pywinrm[credssp] >= 0.4, <1": true,
		"ruamel.yaml~=0.18": true, `pywinrm; sys_platform == "linux"`: true,
		"tool @ git+https://example.com/tool@v1": true, "tool @ file:///wheels/tool-1-py3-none-any.whl": true,

		"": false, "--index-url=https://example.com": false, "-r more.txt": false, "./tool": false,
		"wheels/tool":             false,
		"tool-1-py3-none-any.whl": false, "boto3 pywinrm": false, "boto3,pywinrm": false, "boto3=1.0": false,
		"boto3==1\r-e .": false, "boto3\n--no-index": false, `boto3==1 \`: false, "tool @ ./tool": false,
	} {
		if err := CheckPackage(requirement); (err == nil) != valid {
			t.Errorf("CheckPackage(%q) = %v", requirement, err)
		}
	}
}

// The wanted values are from the support matrix in Ansible's documentation.
func TestPythons(t *testing.T) {
	for version, want := range map[string]string{
		"2.14.18": ">=3.9,<3.12", "2.15.0": ">=3.9,<3.12", "2.16.3": ">=3.10,<3.13", "2.17.6": ">=3.10,<3.13",
		"2.18.1": ">=3.11,<3.14", "2.19.3": ">=3.11,<3.14", "2.20.3": ">=3.12,<3.15", "2.21.0": ">=3.12,<3.15",
	} {
		if got := (Requirements{Version: version}).pythons(); got != "cpython"+want {
			t.Errorf("ansible-core %s gets %s, want %s", version, got, want)
		}
	}
}
