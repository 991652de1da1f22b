package features

import "github.com/goperfdata/go-perfdata/internal/wire"

// CPUTopology says which CPUs share a socket, core or die (HEADER_CPU_TOPOLOGY).
// Sibling lists are text such as "0-3,8". Older perf lacks CPUs or the dies.
type CPUTopology struct {
	CoreSiblings, ThreadSiblings []string
	CPUs                         []CPUPlace // by CPU number; needs [NrCPUs] to decode
	DieSiblings                  []string
	DieIDs                       []uint32 // by CPU number
}

// A CPUPlace is the core and socket of one CPU.
type CPUPlace struct{ CoreID, SocketID int32 }

// ID returns [IDCPUTopology].
func (*CPUTopology) ID() ID { return IDCPUTopology }

// layout runs up to three parts, which perf added one after another: the siblings, the place of
// each CPU, and the dies. Only the bytes that are left tell whether another part follows.
func (f *CPUTopology) layout(c *codec) {
	c.Strs("sibling_cores", &f.CoreSiblings)
	c.Strs("sibling_threads", &f.ThreadSiblings)

	// The later parts have an entry for each CPU, but no count of their own.
	cpuCount := uint64(len(f.CPUs))
	if c.Decoding() {
		cpuCount = uint64(c.cpus.Available)
		if cpuCount == 0 {
			return
		}
	}

	if !c.Optional("cpus", cpuCount > 0, pipePadding) {
		return
	}
	const placeSize = 4 + 4
	itemsOf(c, "cpus", &f.CPUs, cpuCount, placeSize, func(p *CPUPlace) {
		c.I32("core_id", &p.CoreID)
		c.I32("socket_id", &p.SocketID)
	})

	if !c.Optional("die_ids", len(f.DieIDs) > 0, pipePadding) {
		return
	}
	c.Strs("sibling_dies", &f.DieSiblings)
	wire.Integers(&c.Codec, "die_ids", &f.DieIDs, cpuCount, 4)
}

// NUMATopology lists the memory nodes and their CPUs (HEADER_NUMA_TOPOLOGY).
type NUMATopology struct{ Nodes []NUMANode }

// A NUMANode is one node.
type NUMANode struct {
	Node              uint32
	TotalKiB, FreeKiB uint64
	CPUs              string
}

// ID returns [IDNUMATopology].
func (*NUMATopology) ID() ID { return IDNUMATopology }

func (f *NUMATopology) layout(c *codec) {
	const minNode = 4 + 8 + 8 + minStr
	items(c, "nodes", &f.Nodes, minNode, func(n *NUMANode) {
		c.U32("node", &n.Node)
		c.U64("mem_total", &n.TotalKiB)
		c.U64("mem_free", &n.FreeKiB)
		c.Str("cpus", &n.CPUs)
	})
}

// Cache lists the CPU caches (HEADER_CACHE).
type Cache struct {
	Version uint32 // perf needs 1
	Levels  []CacheLevel
}

// A CacheLevel is one cache.
type CacheLevel struct {
	Level, LineSize, Sets, Ways uint32
	Type, Size, CPUs            string
}

// ID returns [IDCache].
func (*Cache) ID() ID { return IDCache }

func (f *Cache) layout(c *codec) {
	c.U32("version", &f.Version)

	const minCache = 4*4 + 3*minStr
	items(c, "caches", &f.Levels, minCache, func(l *CacheLevel) {
		c.U32("level", &l.Level)
		c.U32("line_size", &l.LineSize)
		c.U32("sets", &l.Sets)
		c.U32("ways", &l.Ways)
		c.Str("type", &l.Type)
		c.Str("size", &l.Size)
		c.Str("map", &l.CPUs)
	})
}

// MemTopology says which blocks of physical memory each node has (HEADER_MEM_TOPOLOGY).
type MemTopology struct {
	Version    uint64 // perf needs 1
	BlockBytes uint64
	Nodes      []MemNode
}

// A MemNode is a bitmap of Bits memory blocks.
type MemNode struct {
	Node, Bits uint64
	Bitmap     []uint64
}

// ID returns [IDMemTopology].
func (*MemTopology) ID() ID { return IDMemTopology }

func (f *MemTopology) layout(c *codec) {
	c.U64("version", &f.Version)
	c.U64("block_size", &f.BlockBytes)

	const minNode = 8 + 8 + 8
	count := c.Count("nr", 8, len(f.Nodes))
	itemsOf(c, "nodes", &f.Nodes, count, minNode, func(n *MemNode) {
		n.layout(c)
	})
}

func (n *MemNode) layout(c *codec) {
	c.U64("node", &n.Node)

	// The number of bits is stored twice. The second decides the length of the bitmap,
	// so the first is only a repeat of it.
	bits, ok := c.peek(8, 8)
	if !ok {
		bits = n.Bits
	}
	c.Echo("size", 8, bits)
	c.U64("bits", &n.Bits)

	words := n.Bits / 64
	if n.Bits%64 != 0 {
		words++
	}
	c.Hexes("bitmap", &n.Bitmap, words)
}

// HybridTopology lists the CPUs of each core type (HEADER_HYBRID_TOPOLOGY).
type HybridTopology struct{ Nodes []HybridNode }

// A HybridNode is one core type.
type HybridNode struct{ PMU, CPUs string }

// ID returns [IDHybridTopology].
func (*HybridTopology) ID() ID { return IDHybridTopology }

func (f *HybridTopology) layout(c *codec) {
	const minNode = 2 * minStr
	items(c, "nodes", &f.Nodes, minNode, func(n *HybridNode) {
		c.Str("pmu_name", &n.PMU)
		c.Str("cpus", &n.CPUs)
	})
}

// CPUDomainInfo lists the scheduler domains of each online CPU (HEADER_CPU_DOMAIN_INFO).
// It needs [NrCPUs] to decode.
type CPUDomainInfo struct {
	SchedstatVersion, MaxDomains uint32
	CPUs                         []CPUDomains
}

// CPUDomains are the domains of one CPU.
type CPUDomains struct {
	CPU     uint32
	Domains []SchedDomain
}

// A SchedDomain is one scheduler domain.
type SchedDomain struct {
	Domain           uint32
	Name             string // from schedstat version 17
	CPUMask, CPUList string
}

// ID returns [IDCPUDomainInfo].
func (*CPUDomainInfo) ID() ID { return IDCPUDomainInfo }

func (f *CPUDomainInfo) layout(c *codec) {
	c.U32("schedstat_version", &f.SchedstatVersion)
	c.U32("max_sched_domains", &f.MaxDomains)

	// The list has an entry for each online CPU, but no count of its own.
	cpuCount := uint64(len(f.CPUs))
	if c.Decoding() {
		cpuCount = uint64(c.cpus.Online)
		if cpuCount == 0 && len(c.Left()) > 0 {
			c.Invalid("cpus", "cannot be read without NRCPUS")
		}
	}

	const (
		minCPU           = 4 + minList
		minDomain        = 4 + 2*minStr
		versionWithNames = 17
	)
	itemsOf(c, "cpus", &f.CPUs, cpuCount, minCPU, func(cpu *CPUDomains) {
		c.U32("cpu", &cpu.CPU)
		items(c, "domains", &cpu.Domains, minDomain, func(d *SchedDomain) {
			c.U32("domain", &d.Domain)
			if f.SchedstatVersion >= versionWithNames {
				c.Str("dname", &d.Name)
			}
			c.Str("cpumask", &d.CPUMask)
			c.Str("cpulist", &d.CPUList)
		})
	})
}
