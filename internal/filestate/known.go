package filestate

import (
	"archive/zip"
	"path/filepath"
	"slices"
	"strings"
)

// SystemDirs hold what makes a machine work, and nothing of a project's.
var SystemDirs = []string{
	"/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/private/etc", "/proc", "/run", "/sbin", "/sys", "/usr",
	"/Library", "/System",
}

// IsSavedPlan tells by its content whether a file is one that `terraform plan -out` wrote.
func IsSavedPlan(path string) bool {
	if Kind(path) != File {
		return false
	}
	archive, err := zip.OpenReader(native(path))
	if err != nil {
		return false
	}
	defer archive.Close()
	return slices.ContainsFunc(archive.File, func(file *zip.File) bool { return file.Name == "tfplan" })
}

// IsToolFile tells whether editors, version control and other tools leave files of this name wherever they work.
func IsToolFile(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".terraform", "__pycache__", ".DS_Store", ".galaxy_install_info":
		return true
	}
	isSwapFile, _ := filepath.Match(".?*.sw[k-p]", name) // The pattern is sound.
	return isSwapFile || strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#")
}

// IsRoleDocumentation tells whether an entry at the top of a role is its documentation, its tests or its tooling.
func IsRoleDocumentation(name string) bool {
	patterns := []string{
		".*", "readme*", "license*", "licence*", "copying*", "changelog*", "*.md", "*.rst",
		"doc", "docs", "test", "tests", "molecule",
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.ToLower(name)) // The patterns are sound.
		return matches
	})
}
