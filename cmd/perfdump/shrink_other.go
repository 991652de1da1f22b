//go:build !unix

package main

import "os/exec"

// runWithChildren runs cmd. Only Unix has process groups, by which its children could be killed too.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
