package ibs

// A Fetch is one sampled instruction fetch. What the processor does not report, or reports wrongly, is zero.
type Fetch struct {
	MaxCount, Count    uint32 // the period, and how far it has run
	Random, L3MissOnly bool   // how fetches were chosen

	Addr, PhysAddr uint64
	HasPhysAddr    bool
	PageSize       uint32 // in bytes

	Completed                 bool
	Latency, TLBRefillLatency uint32 // in cycles

	CacheMiss, OpCacheMiss, L2Miss, L3Miss bool
	L1TLBMiss, L2TLBMiss                   bool

	// These say which of the other fields count.
	zen4, hasStatus, hasCacheMiss, hasRefillLatency bool
}

// The registers of a fetch. Old processors lack the last.
const (
	fetchControl = iota
	fetchAddr
	fetchPhysAddr
	fetchExtra
	fetchRegisters
)

// The sizes of pages by their code.
var (
	pageSizes     = [4]uint32{4 << 10, 2 << 20, 1 << 30}
	zen3PageSizes = [4]uint32{4 << 10, 16 << 10, 2 << 20, 1 << 30} // of a fetch, by erratum 1347
)

// Decode reads the raw data of a sample. The error wraps header.ErrTruncated or header.ErrCorrupt.
func (f *Fetch) Decode(raw []byte, cpu CPU) error {
	const enabledBit, validBit = 48, 49

	*f = Fetch{}
	var regs [fetchRegisters]register
	caps, n := readRegisters(regs[:], raw)
	if n <= fetchPhysAddr {
		return errShort
	}
	control := regs[fetchControl]
	if !control.bit(enabledBit) || !control.bit(validBit) {
		return errNotValid
	}

	f.zen4 = cpu.Zen4 || caps.bit(capZen4)
	f.MaxCount = control.bits(0, 15) << countShift
	f.Count = control.bits(16, 31) << countShift
	f.Completed = control.bit(50)
	f.HasPhysAddr = control.bit(52)
	f.Random = control.bit(57)
	f.L3MissOnly = f.zen4 && control.bit(59)
	f.Addr = uint64(regs[fetchAddr])

	if f.HasPhysAddr {
		sizes := &pageSizes
		if cpu.hasZen3Errata() {
			sizes = &zen3PageSizes
		}
		f.PageSize = sizes[control.bits(53, 54)]
		f.PhysAddr = uint64(regs[fetchPhysAddr])
	} else if cpu.fetchNeedsPhysAddr() {
		return nil
	}

	f.hasStatus = true
	f.hasCacheMiss = !cpu.hasZen3Errata() // erratum 1238
	f.hasRefillLatency = n > fetchExtra
	f.Latency = control.bits(32, 47)
	f.CacheMiss = f.hasCacheMiss && control.bit(51)
	f.L1TLBMiss = control.bit(55)
	f.L2TLBMiss = control.bit(56)
	f.L2Miss = f.Completed && control.bit(58)
	f.OpCacheMiss = f.zen4 && control.bit(60)
	f.L3Miss = f.zen4 && control.bit(61)
	f.TLBRefillLatency = regs[fetchExtra].bits(0, 15)
	return nil
}

// AppendFields appends the values that count in a decoded sample.
func (f *Fetch) AppendFields(dst []Field) []Field {
	l := fieldList(dst)
	l.number("max_cnt", f.MaxCount)
	l.number("cnt", f.Count)
	l.flag("rand_en", f.Random)
	if f.zen4 {
		l.flag("l3_miss_only", f.L3MissOnly)
	}
	l.flag("comp", f.Completed)

	l.address("fetch_lin_ad", f.Addr)
	l.flag("phy_addr_valid", f.HasPhysAddr)
	if f.HasPhysAddr {
		l.address("fetch_phys_ad", f.PhysAddr)
	}
	if f.PageSize != 0 {
		l.number("l1_tlb_pg_sz", f.PageSize)
	}
	if !f.hasStatus {
		return l
	}

	l.number("lat", f.Latency)
	if f.hasCacheMiss {
		l.flag("ic_miss", f.CacheMiss)
	}
	if f.Completed {
		l.flag("l2_miss", f.L2Miss)
	}
	if f.zen4 {
		l.flag("fetch_oc_miss", f.OpCacheMiss)
		l.flag("fetch_l3_miss", f.L3Miss)
	}
	l.flag("l1_tlb_miss", f.L1TLBMiss)
	l.flag("l2_tlb_miss", f.L2TLBMiss)
	if f.hasRefillLatency {
		l.number("itlb_refill_lat", f.TLBRefillLatency)
	}
	return l
}
