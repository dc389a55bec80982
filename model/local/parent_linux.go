package local

import (
	"os/exec"
	"syscall"
)

// endWithParent stops the server even when Weir is killed.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
