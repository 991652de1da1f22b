package edit

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/counters"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/arch"
)

// A chooser applies a Filter's conditions to records in time order. Two that see the same records agree.
type chooser struct {
	*Filter
	events  []header.Event
	arch    arch.Arch
	decoder records.Decoder
	tracker counters.Tracker
	deltas  []counters.Delta // of the last sample
	named   map[int32]bool   // threads whose name is wanted

	firstSample, from, to uint64
	matched, attrs        int
	seen                  int64 // kernel records
}

func newChooser(j *job, f *Filter) *chooser {
	c := &chooser{Filter: f, events: j.meta.Clone().Events, arch: session.Arch(j.meta), named: map[int32]bool{0: slices.Contains(f.Comms, "swapper")}}
	c.from, c.to = f.Time.bounds(0)
	return c
}

func among[T comparable](wanted []T, v T) bool { return len(wanted) == 0 || slices.Contains(wanted, v) }

func (c *chooser) wantsEvent(event int) bool { return among(c.Events, event) }

// choose decodes a record and, for a sample, says whether to keep it.
func (c *chooser) choose(rec *records.Record) (body records.Body, keep bool, err error) {
	if rec.Type().Kernel() {
		c.seen++
	}
	body, err = c.decoder.Decode(rec)
	switch b := body.(type) {
	case *records.Sample:
		return body, err == nil && c.chooseSample(rec.Schema, b), err
	case *records.Attr:
		if c.attrs++; c.attrs > len(c.events) { // a pipe declares an event in mid-stream
			c.events = append(c.events, header.Event{Attr: b.Attr, IDs: slices.Clone(b.IDs)})
		}
	case *records.Comm:
		// The kernel cuts a name to 15 bytes, and the user may give all of it.
		c.named[b.TID] = slices.ContainsFunc(c.Comms, func(name string) bool { return name == string(b.Comm) || len(name) > 15 && name[:15] == string(b.Comm) })
	case *records.Fork:
		c.named[b.TID] = c.named[b.PTID]
	case *records.Exit:
		delete(c.named, b.TID)
	case *records.Mmap:
		if start := max(b.Addr, b.Pgoff); b.Misc.Mode() == records.ModeKernel && start != 0 {
			c.arch.KernelStart = min(cmp.Or(c.arch.KernelStart, start), start)
		}
	}
	return body, false, err
}

func (c *chooser) chooseSample(schema *records.Schema, s *records.Sample) bool {
	if c.firstSample == 0 {
		c.firstSample = s.Time
		c.from, c.to = c.Time.bounds(s.Time)
	}
	c.deltas = c.deltas[:0]
	if s.Event >= len(c.events) {
		c.events = append(c.events, make([]header.Event, s.Event+1-len(c.events))...) // declared among the records of a file
	}
	wanted := c.wantsEvent(s.Event)
	if len(s.Read.Values) > 0 {
		c.deltas = c.tracker.Deltas(schema, c.events, s)
		wanted = len(c.Events) == 0 || slices.ContainsFunc(c.deltas, func(d counters.Delta) bool { return d.Value != 0 && c.wantsEvent(d.Event) })
	}
	if !wanted || !among(c.PIDs, s.PID) || !among(c.TIDs, s.TID) || !among(c.CPUs, s.CPU) || s.Time < c.from || s.Time > c.to ||
		len(c.Comms) > 0 && !c.named[s.TID] || c.KernelLeaks == DropLeaks && c.arch.Leaks(&c.events[s.Event].Attr, s) != 0 {
		return false
	}
	c.matched++
	return c.Every <= 1 || c.matched%c.Every == 1
}

// needs say which other records the kept samples depend on. Places count kernel records.
type needs struct {
	threads, processes map[int32]int64 // the place of the last record that needs the name, or the maps
	forks              map[int64]bool
	files              map[string]bool
	places             places
	bpf                bool // a sample may be in a BPF program
	loose              bool // places are not to be trusted
	everything         bool // the recording has a trace, whose samples cannot be seen here

	samples     int64
	first, last uint64
	from, to    uint64
	arch        arch.Arch
}

// survey reads the recording once to find what the samples that a filter keeps will need.
func survey(j *job, f *Filter) (*needs, error) {
	type fork struct {
		at int64
		records.Fork
	}
	n := &needs{threads: map[int32]int64{}, processes: map[int32]int64{}, forks: map[int64]bool{}, places: places{cgroups: map[uint64]bool{}}}
	var forks []fork
	symbols := map[[2]uint64]bool{}
	mapped := mappings{seen: map[mapping]bool{}, past: map[int32]bool{}}
	c, r := newChooser(j, f), j.file.Records(perfdata.TimeOrder)
	defer r.Close()
	for r.Next() {
		body, keep, err := c.choose(r.Record())
		if err != nil && !j.damageOK {
			return nil, err
		}
		switch b := body.(type) {
		case *records.Sample:
			if n.last = max(n.last, b.Time); keep {
				n.samples, n.threads[b.TID], n.processes[b.PID] = n.samples+1, c.seen, c.seen
				n.places.add(b)
			}
		case *records.Fork:
			forks = append(forks, fork{c.seen, *b})
		case *records.Mmap:
			mapped.add(b.Misc, b.PID, b.Filename, b.Addr, b.Len)
		case *records.Mmap2:
			mapped.add(b.Misc, b.PID, b.Filename, b.Addr, b.Len)
		case *records.Comm:
			if b.PID == b.TID && b.Misc&records.MiscCommExec != 0 {
				delete(mapped.past, b.PID)
			}
		case *records.Ksymbol:
			symbols[[2]uint64{b.Addr, uint64(b.Len)}] = true
		case *records.SimpleperfCallchain:
			n.places.all = true
		case *records.AuxtraceInfo:
			n.everything, n.places.all = true, true
			j.note("hardware trace is kept whole, and with it the names and maps of every process")
		}
	}
	// A child has its name, and a new process its maps, from its parent at the time of the fork.
	for _, f := range slices.Backward(forks) {
		newProcess := f.PID != f.PPID && n.processes[f.PID] > f.at
		if n.forks[f.at] = newProcess || n.threads[f.TID] > f.at; n.forks[f.at] && f.Misc&records.MiscForkExec == 0 {
			n.threads[f.PTID], n.processes[f.PPID] = max(n.threads[f.PTID], f.at), max(n.processes[f.PPID], f.at)
		}
	}
	// An earlier step may move addresses and rename files.
	n.places.all = n.places.all || j.planned > 0
	slices.Sort(n.places.addrs)
	n.files, n.bpf = mapped.needed(n), n.places.all
	for s := range symbols {
		n.bpf = n.bpf || n.places.within(s[0], s[1])
	}
	n.first, n.from, n.to, n.arch = c.firstSample, c.from, c.to, c.arch
	// An earlier step may drop records, so places would no longer match.
	n.loose = j.planned > 0
	return n, j.damage(r.Err())
}

func kernelMode(misc records.Misc) bool {
	return misc.Mode() == records.ModeKernel || misc.Mode() == records.ModeGuestKernel
}

func (n *needs) file(misc records.Misc, name string) bool {
	// A module's map may have another name than its build id.
	return n.everything || n.files[name] || kernelMode(misc) && (n.places.all || !strings.Contains(name, ".ko") || n.files["["+moduleName(name)+"]"])
}

func moduleName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".ko")
	return strings.ReplaceAll(name, "-", "_")
}

// mapping keeps every map of a needed file, since perf takes the file's base from the first.
func (n *needs) mapping(misc records.Misc, pid int32, name []byte, addr, length uint64, at int64) bool {
	if kernelMode(misc) {
		return n.places.all || n.files[string(name)] || isImage(name) || !bytes.Contains(name, []byte(".ko")) && !bytes.HasPrefix(name, []byte("[")) || misc.Mode() == records.ModeGuestKernel
	}
	if string(name) == "//anon" {
		return n.processes[pid] > at && n.places.within(addr, length)
	}
	return n.processes[pid] > at && (n.places.all || n.files[string(name)])
}

// record says whether to keep a record that is no sample. c has just seen it.
func (n *needs) record(c *chooser, rec *records.Record, body records.Body) bool {
	if n.everything {
		return true
	}
	at := c.seen
	if n.loose {
		at = 0
	}
	thread := func(tid int32) bool { return n.threads[tid] > at || n.processes[tid] > at }
	switch b := body.(type) {
	case *records.Mmap:
		return n.mapping(b.Misc, b.PID, b.Filename, b.Addr, b.Len, at)
	case *records.Mmap2:
		return n.mapping(b.Misc, b.PID, b.Filename, b.Addr, b.Len, at)
	case *records.Comm:
		return thread(b.TID)
	case *records.Ksymbol, *records.BPFEvent:
		return n.bpf
	case *records.Cgroup:
		return n.places.all || n.places.cgroups[b.ID]
	case *records.Namespaces:
		return thread(b.TID)
	case *records.Fork:
		return n.forks[at] || n.loose && thread(b.TID)
	case *records.Exit:
		return n.threads[b.TID] > 0 || n.processes[b.TID] > 0
	case *records.BuildID:
		return n.file(b.Misc, string(b.Filename))
	case *records.Lost, *records.LostSamples:
		t, _ := rec.Time()
		return t == 0 || t >= n.from && t <= n.to
	case *records.Switch, *records.SwitchCPUWide, *records.Throttle, *records.Unthrottle, *records.Read:
		t, _ := rec.Time()
		cpu, _ := rec.CPU()
		pid, tid, named := rec.Task()
		return (!named || n.threads[tid] > 0 && among(c.PIDs, pid) && among(c.TIDs, tid)) && among(c.CPUs, cpu) && t >= n.from && t <= n.to
	}
	return true
}
