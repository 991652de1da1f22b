package records

import "github.com/goperfdata/go-perfdata/internal/wire"

// A StatConfig holds the settings of perf stat (PERF_RECORD_STAT_CONFIG).
type StatConfig struct {
	Entries []StatConfigEntry
	Extra   []byte
}

// A StatConfigEntry is one setting. Tag 0 is aggr_mode, 1 interval, 2 scale and 3 aggr_level.
type StatConfigEntry struct{ Tag, Val uint64 }

// Type returns [TypeStatConfig].
func (*StatConfig) Type() Type { return TypeStatConfig }

// Decode implements [Body].
func (m *StatConfig) Decode(r *Record) error {
	c := r.decoder(TypeStatConfig, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *StatConfig) layout(c *codec) {
	for i := range wire.Counted(&c.Codec, "data", &m.Entries, 8, 2*wordSize) {
		c.Item(i)
		c.U64("tag", &m.Entries[i].Tag)
		c.U64("val", &m.Entries[i].Val)
	}
	c.EndItems(len(m.Entries))
	c.extra(&m.Extra)
}

// A Stat is one counter reading of perf stat (PERF_RECORD_STAT).
type Stat struct {
	ID                    uint64
	CPU, Thread           int32
	Val, Enabled, Running uint64
	Extra                 []byte
}

// Type returns [TypeStat].
func (*Stat) Type() Type { return TypeStat }

// Decode implements [Body].
func (m *Stat) Decode(r *Record) error {
	c := r.decoder(TypeStat, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Stat) layout(c *codec) {
	c.U64("id", &m.ID)
	c.I32("cpu", &m.CPU)
	c.I32("thread", &m.Thread)
	c.U64("val", &m.Val)
	c.U64("ena", &m.Enabled)
	c.U64("run", &m.Running)
	c.extra(&m.Extra)
}

// A StatRound ends a set of [Stat] records (PERF_RECORD_STAT_ROUND).
type StatRound struct {
	Kind  uint64 // 0 interval, 1 final
	Time  uint64
	Extra []byte
}

// Type returns [TypeStatRound].
func (*StatRound) Type() Type { return TypeStatRound }

// Decode implements [Body].
func (m *StatRound) Decode(r *Record) error {
	c := r.decoder(TypeStatRound, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *StatRound) layout(c *codec) {
	c.U64("kind", &m.Kind)
	c.U64("time", &m.Time)
	c.extra(&m.Extra)
}

// A SchedstatCPU is a CPU's line of /proc/schedstat (PERF_RECORD_SCHEDSTAT_CPU).
type SchedstatCPU struct {
	Timestamp uint64
	CPU       int32
	Version   uint16

	YldCount, ArrayExp, SchedCount, SchedGoidle, TTWUCount, TTWULocal uint32
	RqCPUTime, RunDelay, Pcount                                       uint64

	Extra []byte
}

// Type returns [TypeSchedstatCPU].
func (*SchedstatCPU) Type() Type { return TypeSchedstatCPU }

// Decode implements [Body].
func (m *SchedstatCPU) Decode(r *Record) error {
	c := r.decoder(TypeSchedstatCPU, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SchedstatCPU) layout(c *codec) {
	c.U64("timestamp", &m.Timestamp)
	c.I32("cpu", &m.CPU)
	c.U16("version", &m.Version)
	c.Reserved("pad", 2)
	c.U32("yld_count", &m.YldCount)
	c.U32("array_exp", &m.ArrayExp)
	c.U32("sched_count", &m.SchedCount)
	c.U32("sched_goidle", &m.SchedGoidle)
	c.U32("ttwu_count", &m.TTWUCount)
	c.U32("ttwu_local", &m.TTWULocal)
	c.U64("rq_cpu_time", &m.RqCPUTime)
	c.U64("run_delay", &m.RunDelay)
	c.U64("pcount", &m.Pcount)
	c.extra(&m.Extra)
}

// A SchedstatDomain is a domain's line of /proc/schedstat (PERF_RECORD_SCHEDSTAT_DOMAIN).
type SchedstatDomain struct {
	Timestamp       uint64
	CPU             int32
	Version, Domain uint16
	// Counters are in the order of that file: 36 before version 17, and 45 from then on.
	Counters []uint32
}

// Type returns [TypeSchedstatDomain].
func (*SchedstatDomain) Type() Type { return TypeSchedstatDomain }

// Decode implements [Body].
func (m *SchedstatDomain) Decode(r *Record) error {
	c := r.decoder(TypeSchedstatDomain, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *SchedstatDomain) layout(c *codec) {
	const (
		longVersion   = 17 // the first with longCounters
		shortCounters = 36
		longCounters  = 45
		counterSize   = 4
		// countersRoom is that of the largest version, padded to 8 bytes, whichever is in use.
		countersRoom = 184
	)

	c.U64("timestamp", &m.Timestamp)
	c.I32("cpu", &m.CPU)
	c.U16("version", &m.Version)
	c.U16("domain", &m.Domain)

	counters := shortCounters
	if m.Version >= longVersion {
		counters = longCounters
	}
	wire.Integers(&c.Codec, "counters", &m.Counters, uint64(counters), counterSize)
	c.Reserved("unused", countersRoom-counters*counterSize)
	c.Pad("padding", 8)
}
