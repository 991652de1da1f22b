package features

import (
	"time"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

// TracingData holds the tracepoint formats (HEADER_TRACING_DATA), which package
// features/tracefmt parses. The blob states its own byte order.
type TracingData struct{ Data []byte }

// ID returns [IDTracingData].
func (*TracingData) ID() ID { return IDTracingData }

func (f *TracingData) layout(c *codec) { c.Rest("data", &f.Data) }

// Cmdline is the command line of the recorder (HEADER_CMDLINE).
type Cmdline struct {
	// Joined selects hiperf's form: one string, which is the only element of Args.
	Joined bool
	Args   []string
}

// ID returns [IDCmdline].
func (*Cmdline) ID() ID { return IDCmdline }

func (f *Cmdline) layout(c *codec) {
	// hiperf's form starts with the length of its string, where perf's has the number of arguments.
	// The two cannot be confused, because a list cannot have as many entries as bytes.
	first, _ := c.peek(0, 4)
	isOneString := first > 0 && first == uint64(len(c.Left())-4)
	if !c.Variant("joined", &f.Joined, isOneString) {
		c.Strs("cmdline", &f.Args)
		return
	}

	for i := range wire.List(&c.Codec, "cmdline", &f.Args, 1, minStr) {
		c.Str("cmdline", &f.Args[i])
	}
	c.EndList()
}

// BranchStack says by its presence that branches were sampled (HEADER_BRANCH_STACK).
type BranchStack struct{}

// ID returns [IDBranchStack].
func (*BranchStack) ID() ID { return IDBranchStack }

func (*BranchStack) layout(*codec) {}

// Stat says by its presence that perf stat made the recording (HEADER_STAT).
type Stat struct{}

// ID returns [IDStat].
func (*Stat) ID() ID { return IDStat }

func (*Stat) layout(*codec) {}

// Auxtrace is an index of the AUXTRACE records (HEADER_AUXTRACE). The writer keeps it up to date.
type Auxtrace struct {
	// Uncounted selects simpleperf's form, which has no count and which perf 7.3 refuses.
	Uncounted bool
	Entries   []AuxtraceEntry
}

// An AuxtraceEntry locates one record, without its payload.
type AuxtraceEntry struct{ FileOffset, Size uint64 }

// ID returns [IDAuxtrace].
func (*Auxtrace) ID() ID { return IDAuxtrace }

func (f *Auxtrace) layout(c *codec) {
	const entrySize = 8 + 8

	// perf's count takes half the room of an entry, so the size of the section tells the two forms apart.
	onlyEntries := len(c.Left())%entrySize == 0
	var count uint64
	if c.Variant("uncounted", &f.Uncounted, onlyEntries) {
		count = c.Fit(entrySize, len(f.Entries))
	} else {
		count = c.Count("nr", 8, len(f.Entries))
	}

	itemsOf(c, "entries", &f.Entries, count, entrySize, func(e *AuxtraceEntry) {
		c.U64("file_offset", &e.FileOffset)
		c.U64("sz", &e.Size)
	})
}

// SampleTime has the times of the first and last sample (HEADER_SAMPLE_TIME). Both are often 0.
type SampleTime struct{ First, Last uint64 }

// ID returns [IDSampleTime].
func (*SampleTime) ID() ID { return IDSampleTime }

func (f *SampleTime) layout(c *codec) {
	c.U64("first_sample_time", &f.First)
	c.U64("last_sample_time", &f.Last)
}

// ClockID is, despite its name, the resolution of the clock (HEADER_CLOCKID).
type ClockID struct{ ResolutionNS uint64 }

// ID returns [IDClockID].
func (*ClockID) ID() ID { return IDClockID }

func (f *ClockID) layout(c *codec) { c.U64("clockid_res_ns", &f.ResolutionNS) }

// ClockData ties the time of samples to the time of day (HEADER_CLOCK_DATA). perf record -k writes it.
type ClockData struct {
	Version, ClockID uint32 // perf needs version 1
	WallNS, ClockNS  uint64 // one instant on both clocks
}

// ID returns [IDClockData].
func (*ClockData) ID() ID { return IDClockData }

func (f *ClockData) layout(c *codec) {
	c.U32("version", &f.Version)
	c.U32("clockid", &f.ClockID)
	c.U64("wall_clock_ns", &f.WallNS)
	c.U64("clockid_time_ns", &f.ClockNS)
}

// Wall converts the time of a record to the time of day.
func (f *ClockData) Wall(ns uint64) time.Time {
	elapsed := ns - f.ClockNS // wraps around for an earlier time, and the sum wraps back
	return time.Unix(0, int64(f.WallNS+elapsed))
}

// DirFormat marks the main file of a directory recording (HEADER_DIR_FORMAT).
type DirFormat struct{ Version uint64 }

// ID returns [IDDirFormat].
func (*DirFormat) ID() ID { return IDDirFormat }

func (f *DirFormat) layout(c *codec) { c.U64("version", &f.Version) }

// Compressed describes the zstd stream (HEADER_COMPRESSED). Files of perf stat
// have it, all zero, without being compressed. The writer keeps it up to date.
type Compressed struct {
	Version, Type, Level, Ratio uint32 // type 1 is zstd
	MmapLen                     uint32 // the most that one record may unpack to
}

// ID returns [IDCompressed].
func (*Compressed) ID() ID { return IDCompressed }

func (f *Compressed) layout(c *codec) {
	c.U32("comp_ver", &f.Version)
	c.U32("comp_type", &f.Type)
	c.U32("comp_level", &f.Level)
	c.U32("comp_ratio", &f.Ratio)
	c.U32("comp_mmap_len", &f.MmapLen)
}
