package ansible

import "syscall"

const utf8Locale = "en_US.UTF-8"

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
