package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithTest has a command killed when the test binary ends. One that times out
// or is killed runs no cleanup, and would leave its daemons running.
func dieWithTest(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
