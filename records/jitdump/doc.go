// Package jitdump decodes the jit-PID.dump files in which a JIT compiler describes the code that it generates.
//
// [Parse] gives each piece of code with its name, address and time, and [Dump.Lines] gives its source lines.
// The package does no I/O. Package symbolize uses it to name the frames of a recording.
package jitdump
