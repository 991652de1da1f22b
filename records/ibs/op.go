package ibs

// An Op is one sampled micro-operation. What the processor does not report, or reports wrongly, is zero.
type Op struct {
	MaxCount, Count uint32 // the period, and how far it has run
	CountsOps       bool   // the counts are of operations, not of cycles
	L3MissOnly      bool

	IP                              uint64
	HasIP, Microcode                bool
	TagToRetire, CompletionToRetire uint32 // in cycles

	Branch, Taken, Mispredicted, Return, Fused bool
	Target                                     uint64

	Load, Store, Prefetch                           bool
	Locked, Misaligned, Uncacheable, WriteCombining bool
	Width                                           uint32 // of the access, in bytes
	Addr, PhysAddr                                  uint64
	HasAddr, HasPhysAddr                            bool

	CacheMiss, L2Miss bool
	MissPending       bool   // the line was on its way already (DcMissNoMabAlloc)
	OpenRequests      uint32 // the other misses that were outstanding
	MissLatency       uint32 // in cycles

	// Source is the code for what served a load, whose meaning changed with Zen 4; see [Op.DataSrc].
	Source     uint32
	RemoteNode bool
	Owned      bool // the cache that served it had the line as owned, not as modified

	L1TLBMiss, L2TLBMiss bool
	// These four tell of a hit in a large page. From Zen 5, the first two give the page's size after a miss too.
	L1TLBHit2M, L1TLBHit1G, L2TLBHit2M, L2TLBHit1G bool
	TLBRefillLatency                               uint32 // in cycles

	// These say which of the other fields count.
	zen4, hasSource, hasL1TLB, hasL2TLBHits, hasRefillLatency bool

	cpu CPU
}

// The registers of an operation. Old processors lack the last.
const (
	opControl = iota
	opIP
	opData
	opData2
	opData3
	opAddr
	opPhysAddr
	opTarget
	opRegisters
)

// Decode reads the raw data of a sample. The error wraps header.ErrTruncated or header.ErrCorrupt.
func (o *Op) Decode(raw []byte, cpu CPU) error {
	const enabledBit, validBit = 17, 18

	*o = Op{}
	var regs [opRegisters]register
	caps, n := readRegisters(regs[:], raw)
	if n <= opPhysAddr {
		return errShort
	}
	control := regs[opControl]
	if !control.bit(enabledBit) || !control.bit(validBit) {
		return errNotValid
	}

	o.cpu = cpu
	o.zen4 = cpu.Zen4 || caps.bit(capZen4)
	o.MaxCount = (control.bits(20, 26)<<16 | control.bits(0, 15)) << countShift
	o.L3MissOnly = o.zen4 && control.bit(16)
	o.CountsOps = control.bit(19)
	o.Count = control.bits(32, 58)

	o.decodeRetirement(&regs)
	o.decodeAccess(&regs)
	o.decodeSource(&regs)
	o.decodeTLB(regs[opData3], caps)
	return nil
}

func (o *Op) decodeRetirement(regs *[opRegisters]register) {
	data := regs[opData]
	o.CompletionToRetire = data.bits(0, 15)
	o.TagToRetire = data.bits(16, 31)
	o.Branch = data.bit(37)
	o.HasIP = !data.bit(38)
	o.Fused = data.bit(39)
	o.Microcode = data.bit(40)

	if o.HasIP {
		o.IP = uint64(regs[opIP])
	}
	if o.Branch {
		o.Return = data.bit(34)
		o.Taken = data.bit(35)
		o.Mispredicted = data.bit(36)
		o.Target = uint64(regs[opTarget])
	}
}

func (o *Op) decodeAccess(regs *[opRegisters]register) {
	data := regs[opData3]
	o.Load = data.bit(0)
	o.Store = data.bit(1)
	o.CacheMiss = data.bit(7)
	o.Misaligned = data.bit(8)
	o.WriteCombining = data.bit(13)
	o.Uncacheable = data.bit(14)
	o.Locked = data.bit(15)
	o.MissPending = data.bit(16)
	o.HasAddr = data.bit(17)
	o.HasPhysAddr = data.bit(18)
	o.Prefetch = data.bit(21)
	o.MissLatency = data.bits(32, 47)

	if code := data.bits(22, 25); code != 0 {
		o.Width = 1 << (code - 1)
	}
	if o.HasAddr {
		o.Addr = uint64(regs[opAddr])
	}
	if o.HasPhysAddr && (o.HasAddr || !o.zen4) {
		o.PhysAddr = uint64(regs[opPhysAddr])
	}
}

func (o *Op) decodeSource(regs *[opRegisters]register) {
	if o.cpu.hasZen3Errata() && (o.MissPending || o.Prefetch) {
		return // erratum 1293
	}
	o.hasSource = true
	o.L2Miss = regs[opData3].bit(20)
	o.OpenRequests = regs[opData3].bits(26, 31)

	data := regs[opData2]
	o.Source = data.bits(0, 2)
	if o.zen4 {
		o.Source |= data.bits(6, 7) << 3
	}
	o.RemoteNode = data.bit(4)
	o.Owned = o.source().hasState && data.bit(5)
}

func (o *Op) decodeTLB(data, caps register) {
	o.hasL2TLBHits = !caps.bit(capPageSize)
	o.hasL1TLB = o.hasL2TLBHits || o.HasPhysAddr
	o.hasRefillLatency = !o.zen4 || o.HasPhysAddr

	if o.hasL1TLB {
		o.L1TLBMiss = data.bit(2)
		o.L2TLBMiss = data.bit(3)
		o.L1TLBHit2M = data.bit(4)
		o.L1TLBHit1G = data.bit(5)
	}
	if o.hasL2TLBHits {
		o.L2TLBHit2M = data.bit(6)
		o.L2TLBHit1G = data.bit(19)
	}
	if o.hasRefillLatency {
		o.TLBRefillLatency = data.bits(48, 63)
	}
}

// AppendFields appends the values that count in a decoded sample.
func (o *Op) AppendFields(dst []Field) []Field {
	l := fieldList(dst)
	l.number("max_cnt", o.MaxCount)
	l.number("cur_cnt", o.Count)
	l.flag("cnt_ctl", o.CountsOps)
	if o.zen4 {
		l.flag("l3_miss_only", o.L3MissOnly)
	}

	o.listRetirement(&l)
	o.listAccess(&l)
	o.listTLB(&l)
	return l
}

func (o *Op) listRetirement(l *fieldList) {
	l.flag("rip_invalid", !o.HasIP)
	if o.HasIP {
		l.address("op_rip", o.IP)
	}
	l.number("comp_to_ret_ctr", o.CompletionToRetire)
	l.number("tag_to_ret_ctr", o.TagToRetire)
	l.flag("microcode", o.Microcode)

	l.flag("brn_fuse", o.Fused)
	l.flag("brn_ret", o.Branch)
	if o.Branch {
		l.flag("op_return", o.Return)
		l.flag("op_brn_taken", o.Taken)
		l.flag("op_brn_misp", o.Mispredicted)
	}
	if o.Target != 0 {
		l.address("br_target", o.Target)
	}
}

func (o *Op) listAccess(l *fieldList) {
	l.flag("ld_op", o.Load)
	l.flag("st_op", o.Store)
	l.flag("sw_pf", o.Prefetch)
	l.flag("dc_locked_op", o.Locked)
	l.flag("dc_mis_acc", o.Misaligned)
	l.flag("dc_uc_mem_acc", o.Uncacheable)
	l.flag("dc_wc_mem_acc", o.WriteCombining)
	if o.Width != 0 {
		l.number("op_mem_width", o.Width)
	}

	l.flag("dc_lin_addr_valid", o.HasAddr)
	l.flag("dc_phy_addr_valid", o.HasPhysAddr)
	if o.HasAddr {
		l.address("dc_lin_ad", o.Addr)
	}
	if o.PhysAddr != 0 {
		l.address("dc_phys_ad", o.PhysAddr)
	}

	l.flag("dc_miss", o.CacheMiss)
	l.flag("dc_miss_no_mab_alloc", o.MissPending)
	l.number("dc_miss_lat", o.MissLatency)
	if o.hasSource {
		l.flag("l2_miss", o.L2Miss)
		l.number("op_dc_miss_open_mem_reqs", o.OpenRequests)
		l.number("data_src", o.Source)
		l.flag("rmt_node", o.RemoteNode)
	}
	if o.source().hasState {
		l.flag("cache_hit_st", o.Owned)
	}
}

func (o *Op) listTLB(l *fieldList) {
	if o.hasL1TLB {
		l.flag("dc_l1_tlb_miss", o.L1TLBMiss)
		l.flag("dc_l2_tlb_miss", o.L2TLBMiss)
		l.flag("dc_l1_tlb_hit_2m", o.L1TLBHit2M)
		l.flag("dc_l1_tlb_hit_1g", o.L1TLBHit1G)
	}
	if o.hasL2TLBHits {
		l.flag("dc_l2_tlb_hit_2m", o.L2TLBHit2M)
		l.flag("dc_l2_tlb_hit_1g", o.L2TLBHit1G)
	}
	if o.hasRefillLatency {
		l.number("tlb_refill_lat", o.TLBRefillLatency)
	}
}
