package launch

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// programFile is one file of the controller's program. Its content is that of the file at path, or else text.
type programFile struct{ name, path, text string }

func (f programFile) send(w io.Writer) error {
	if f.path == "" {
		_, err := fmt.Fprintf(w, "%d %s\n%s", len(f.text), f.name, f.text)
		return err
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "%d %s\n", info.Size(), f.name); err != nil {
		return err
	}
	_, err = io.CopyN(w, file, info.Size())
	return err
}

// checkProgram makes sure that there is a controller for a container of this machine's architecture.
func checkProgram() error {
	_, err := programFor(runtime.GOARCH)
	return err
}

// programFor returns the controller for a Linux machine, named as uname -m does. A release has one for each
// architecture beside the provider. Without that, a provider on Linux sends itself.
func programFor(machine string) ([]programFile, error) {
	architecture := machine
	if name, differs := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine]; differs {
		architecture = name
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	beside := filepath.Join(filepath.Dir(self), job.ControllerName+"-linux-"+filepath.Base(architecture))
	if _, err := os.Stat(beside); err == nil {
		return []programFile{{name: job.ControllerName, path: beside}}, nil
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != architecture {
		return nil, fmt.Errorf("a controller on linux/%s needs the file %s; a release has it for amd64 and arm64, "+
			"and `make controllers` builds it", architecture, beside)
	}
	return withLibraries(self)
}

var mappedLibrary = regexp.MustCompile(`(?m)/.*\.so[.\d]*$`)

// withLibraries returns this program with all that it needs to start. A plain `go build` links it to this machine's
// C library, and an image may have an older one, or musl.
func withLibraries(self string) ([]programFile, error) {
	program, err := elf.Open(self)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	section := program.Section(".interp")
	if section == nil {
		return []programFile{{name: job.ControllerName, path: self}}, nil
	}
	loader, err := section.Data()
	if err != nil {
		return nil, err
	}
	files := []programFile{
		{name: job.LoadedName, path: self},
		{name: "loader", path: string(bytes.TrimRight(loader, "\x00"))},
		{name: job.ControllerName, text: fmt.Sprintf(
			"#!/bin/sh\nexec %[1]s/loader --library-path %[1]s %[1]s/%[2]s \"$0\" \"$@\"\n", programDir,
			job.LoadedName)},
	}
	mapped, err := os.ReadFile("/proc/self/maps")
	for _, path := range slices.Compact(mappedLibrary.FindAllString(string(mapped), -1)) {
		if name := libraryName(path); name != "" {
			files = append(files, programFile{name: name, path: path})
		}
	}
	return files, err
}

// libraryName returns the name by which programs ask for a library, or "" if the file is not one.
func libraryName(path string) string {
	library, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer library.Close()
	names, _ := library.DynString(elf.DT_SONAME) // With an error there are none.
	return append(names, "")[0]
}
