package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// An input is one recording of a merge.
type input struct {
	file *perfdata.File
	name string
	meta perfdata.Meta

	first, last uint64           // times
	comms       map[int32]string // the last name of each process
	kernelStart uint64
	kernelID    []byte
	trace, stat bool

	events      []int             // the united event of each of its own
	firstID     map[int]uint64    // by united event
	ids         map[uint64]uint64 // those that are renumbered
	taken       map[uint64]bool   // its ids in the output
	ownBuildIDs map[string][]byte // of files that another input has another build of

	reader *perfdata.Reader
	time   uint64 // of the reader's record
}

// examine reads a recording once, for what tells its machine and boot.
func examine(f *perfdata.File) (*input, error) {
	in := &input{file: f, name: "a recording", comms: map[int32]string{}, first: math.MaxUint64}
	r := f.Records(perfdata.FileOrder)
	defer r.Close()
	var d records.Decoder
	for rec := r.Record(); r.Next(); {
		in.name = cmp.Or(rec.Pos.File, in.name)
		if t, _ := rec.Time(); t != 0 && t != math.MaxUint64 {
			in.first, in.last = min(in.first, t), max(in.last, t)
		}
		if rec.Type() == records.TypeSample {
			continue
		}
		body, _ := d.Decode(rec) // it fails again when it is merged
		switch b := body.(type) {
		case *records.Comm:
			if b.PID == b.TID && b.PID > 0 {
				in.comms[b.PID] = string(b.Comm)
			}
		case *records.Mmap:
			in.kernelMap(b.Filename, b.Pgoff, nil)
		case *records.Mmap2:
			in.kernelMap(b.Filename, b.Pgoff, b.BuildID)
		case *records.AuxtraceInfo:
			in.trace = true
		case *records.StatConfig:
			in.stat = true
		}
	}
	in.first, in.meta = min(in.first, in.last), r.Meta()
	for _, e := range in.meta.Features.BuildIDs() {
		in.kernelMap([]byte(e.Filename), 0, e.BuildID)
	}
	if len(in.meta.Events) == 0 && r.Err() == nil {
		return nil, fmt.Errorf("cannot merge %s: it has no events", in.name)
	}
	return in, r.Err()
}

func (in *input) kernelMap(name []byte, start uint64, id []byte) {
	if isImage(name) {
		if in.kernelStart = cmp.Or(in.kernelStart, start); len(id) > 0 {
			in.kernelID = bytes.Clone(bytes.TrimRight(id, "\x00"))
		}
	}
}

// conflict says why two recordings cannot share a file, or returns "".
func (in *input) conflict(other *input) string {
	a, b := in.meta.Features, other.meta.Features
	var clockA, clockB features.ClockData
	var cpuA, cpuB features.CPUDesc
	_, _, _, _ = a.Get(&clockA), b.Get(&clockB), a.Get(&cpuA), b.Get(&cpuB) // each may be missing
	for _, fact := range [][3]string{
		{"host names", a.Hostname(), b.Hostname()},
		{"architectures", a.Arch(), b.Arch()},
		{"CPUs", cpuA.Desc, cpuB.Desc},
		{"kernel releases", a.OSRelease(), b.OSRelease()},
		{"kernel build ids", fmt.Sprintf("%x", in.kernelID), fmt.Sprintf("%x", other.kernelID)},
	} {
		if fact[1] != "" && fact[2] != "" && fact[1] != fact[2] {
			return fmt.Sprintf("they are from different machines or kernels, with the %s %q and %q", fact[0], fact[1], fact[2])
		}
	}
	const drift = 60e9 // more than clocks are adjusted by, and less than a reboot takes
	skew := int64(clockA.WallNS-clockA.ClockNS) - int64(clockB.WallNS-clockB.ClockNS)
	switch {
	case in.kernelStart != 0 && other.kernelStart != 0 && in.kernelStart != other.kernelStart:
		return fmt.Sprintf("they are from different boots, with the kernel at %#x and at %#x", in.kernelStart, other.kernelStart)
	case clockA.Version != 0 && clockB.Version != 0 && max(skew, -skew) > drift:
		return "they are from different boots or clocks, which started at different times of day"
	case in.stat || other.stat:
		return "perf stat's counts cannot be merged"
	case in.trace && other.trace:
		return "both have hardware trace, and a file can describe only one"
	}
	if in.first <= other.last && other.first <= in.last {
		for _, pid := range slices.Sorted(maps.Keys(in.comms)) {
			if comm, ok := other.comms[pid]; ok && comm != in.comms[pid] {
				return fmt.Sprintf("they seem to be from different machines, boots or pid namespaces: at the same time, process %d is %q in one and %q in the other", pid, in.comms[pid], comm)
			}
		}
	}
	return ""
}
