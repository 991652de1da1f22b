package branch_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

// A run is what one process did between its two breakpoints.
type run struct {
	maps     []*records.Mmap2
	branches []records.Branch // oldest first
}

// singleStep stands in for a CPU with branch records.
func singleStep(t *testing.T, program string) run {
	runtime.LockOSThread() // only the thread that started a process may trace it
	defer runtime.UnlockOSThread()

	cmd := exec.Command(program)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	check(t, cmd.Start())
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	}()
	pid := cmd.Process.Pid

	stop := func() uint64 {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		check(t, err)
		if status.StopSignal() != syscall.SIGTRAP {
			t.Fatalf("%s has the status %#x", program, status)
		}
		var regs syscall.PtraceRegs
		check(t, syscall.PtraceGetRegs(pid, &regs))
		return regs.Rip
	}
	stop() // at exec
	check(t, syscall.PtraceCont(pid, 0))
	pc := stop()

	result := run{maps: codeMaps(t, pid, filepath.Dir(program))}
	for {
		const breakpoint = 0xcc
		code := make([]byte, 8)
		_, err := syscall.PtracePeekText(pid, uintptr(pc), code)
		check(t, err)
		if code[0] == breakpoint {
			return result
		}

		check(t, syscall.PtraceSingleStep(pid))
		next := stop()
		if isTakenBranch(code, next-pc) {
			missed := len(result.branches)%7 == 0
			result.branches = append(result.branches, records.Branch{From: pc, To: next, Mispredicted: missed, Predicted: !missed})
		}
		pc = next
	}
}

// isTakenBranch reports whether an x86-64 instruction that moved the program counter by distance has branched.
func isTakenBranch(code []byte, distance uint64) bool {
	if isREX := code[0]&0xf0 == 0x40; isREX {
		code = code[1:]
	}

	switch {
	case code[0]&0xf0 == 0x70: // a short conditional jump
		return distance != 2
	case code[0] == 0x0f && code[1]&0xf0 == 0x80: // a near one
		return distance != 6
	case code[0] == 0xff: // 2 to 5 are indirect calls and jumps
		operation := code[1] >> 3 & 7
		return operation >= 2 && operation <= 5
	}
	return bytes.IndexByte([]byte{0xc3, 0xe8, 0xe9, 0xeb}, code[0]) >= 0 // ret, call and jmp
}

// codeMaps returns a process's executable maps of the files in dir.
func codeMaps(t *testing.T, pid int, dir string) []*records.Mmap2 {
	var maps []*records.Mmap2
	for line := range strings.Lines(string(read(t, fmt.Sprintf("/proc/%d/maps", pid)))) {
		if !strings.Contains(line, " r-xp ") || !strings.Contains(line, dir) {
			continue
		}

		m := &records.Mmap2{Misc: user, Prot: syscall.PROT_READ | syscall.PROT_EXEC, Flags: syscall.MAP_PRIVATE}
		var end uint64
		_, err := fmt.Sscanf(line, "%x-%x r-xp %x %x:%x %d %s", &m.Addr, &end, &m.Pgoff, &m.Maj, &m.Min, &m.Ino, &m.Filename)
		check(t, err)
		m.Len = end - m.Addr
		maps = append(maps, m)
	}
	return maps
}

// record runs a program twice, and writes what perf record -j any,u would have.
func record(t *testing.T, program string) string {
	const depth, period = 16, 13 // of the branch stack, and in branches

	var bodies []records.Body
	var ids features.BuildID
	var now uint64
	for _, pid := range []int32{100, 200} {
		now++
		trailer := records.SampleID{PID: pid, TID: pid, Time: now}
		bodies = append(bodies, &records.Comm{
			Misc: records.MiscCommExec, PID: pid, TID: pid, Comm: []byte(filepath.Base(program)), SampleID: trailer,
		})

		result := singleStep(t, program)
		ids.Entries = nil
		for _, m := range result.maps {
			m.PID = pid
			m.TID = pid
			m.SampleID = trailer
			bodies = append(bodies, m)

			id, err := hex.DecodeString(openBinary(t, string(m.Filename)).BuildID())
			check(t, err)
			ids.Entries = append(ids.Entries, features.BuildIDEntry{Misc: user, PID: -1, BuildID: id, Filename: string(m.Filename)})
		}

		for end := depth; end <= len(result.branches); end += period {
			stack := slices.Clone(result.branches[end-depth : end])
			slices.Reverse(stack)
			now++
			bodies = append(bodies, &records.Sample{Misc: user, PID: pid, TID: pid, Time: now, IP: stack[0].To, BranchStack: stack})
		}
	}

	meta := metaOf(header.BranchAny | header.BranchUser)
	check(t, meta.Features.Put(&ids))
	path := filepath.Join(filepath.Dir(program), "perf.data")
	check(t, os.WriteFile(path, encode(t, meta, bodies), 0o600))
	return path
}
