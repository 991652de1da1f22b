//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs cmd in a process group of its own, and kills what is left of that when cmd has ended.
// The terminal's Ctrl-C does not reach the group, so it cannot change the command's answer.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}

	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it fails if nothing is left
	return err
}
