package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/controller/ansible"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/uv"
)

func ansibleVersionAttributes() attributes {
	return attributes{
		"ansible_version": text("The release of ansible-core to run, such as `\"" + ansible.UsualVersion + "\"`. " +
			"The provider installs it with uv before the first run, and a Python if the machine has none. " +
			"It cannot be used with `ansible_bin_dir`. A run with a `controller` uses the Ansible in its image " +
			"instead."),
		"python_packages": texts("Python packages to install beside `ansible_version`, such as `\"boto3\"`, " +
			"`\"pywinrm==0.5.0\"` or `\"ansible==13.4.0\"`."),
	}
}

// decodeAnsibleVersion reads what the provider is to install. Its Version is empty if that is nothing.
func decodeAnsibleVersion(n tfvalue.Node) uv.Requirements {
	version, packages := n.Get("ansible_version"), n.Get("python_packages")
	wanted := uv.Requirements{Version: version.String(uv.CheckVersion), Packages: packages.Strings(uv.CheckPackage)}
	if binDir := n.Get("ansible_bin_dir"); wanted.Version != "" && binDir.IsSet() && !binDir.IsUnknown() {
		version.Fail("Invalid combination of arguments", errors.New("set either this or ansible_bin_dir, not both"))
	}
	if len(wanted.Packages) > 0 && !version.IsSet() {
		packages.Fail("Invalid combination of arguments",
			errors.New("the provider adds packages only to an Ansible that it installs; set ansible_version too"))
	}
	return wanted
}

// warnOfUnusedVersion warns when the provider's own controller block leaves no run for ansible_version.
func warnOfUnusedVersion(n tfvalue.Node) diag.Diagnostics {
	if n.Get("ansible_version").String() == "" || !n.Get("controller").IsSet() || n.Get("controller").IsUnknown() {
		return nil
	}
	return diag.Diagnostics{diag.NewAttributeWarningDiagnostic(path.Root("ansible_version"),
		"ansible_version has no effect",
		"The provider has a controller block, so every run uses the Ansible and the Python packages in its image. "+
			"Remove ansible_version, or move the controller block to the runs that need it.")}
}
