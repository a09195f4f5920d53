package ansible

import "syscall"

const utf8Locale = "en_US.UTF-8"

// adoptOrphans returns the attributes for this process's child. macOS has no subreapers.
func adoptOrphans() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
