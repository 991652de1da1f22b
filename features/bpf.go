package features

// BPFProgInfo describes the BPF programs that were loaded (HEADER_BPF_PROG_INFO).
// With no programs, perf 6.17 leaves out even the count. Such a section of no bytes is an empty list.
type BPFProgInfo struct{ Programs []BPFProgram }

// A BPFProgram is a bpf_prog_info and the arrays it points to, both in the recorded machine's byte order.
type BPFProgram struct {
	Arrays     uint64 // a bit for each array in Data
	Info, Data []byte
}

// ID returns [IDBPFProgInfo].
func (*BPFProgInfo) ID() ID { return IDBPFProgInfo }

func (f *BPFProgInfo) layout(c *codec) {
	if c.emptySection(len(f.Programs)) {
		return
	}

	const minProgram = 4 + 4 + 8
	items(c, "programs", &f.Programs, minProgram, func(p *BPFProgram) {
		infoLen := c.Count("info_len", 4, len(p.Info))
		dataLen := c.Count("data_len", 4, len(p.Data))
		c.Hex("arrays", &p.Arrays)
		c.Bytes("info", &p.Info, infoLen)
		c.Bytes("data", &p.Data, dataLen)
	})
}

// BPFBTF holds the type information of BPF programs (HEADER_BPF_BTF).
// As for [BPFProgInfo], a section of no bytes is an empty list.
type BPFBTF struct{ Objects []BTF }

// A BTF is one blob of type information.
type BTF struct {
	ID   uint32
	Data []byte
}

// ID returns [IDBPFBTF].
func (*BPFBTF) ID() ID { return IDBPFBTF }

func (f *BPFBTF) layout(c *codec) {
	if c.emptySection(len(f.Objects)) {
		return
	}

	const minObject = 4 + 4
	items(c, "btfs", &f.Objects, minObject, func(b *BTF) {
		c.U32("id", &b.ID)
		size := c.Count("data_size", 4, len(b.Data))
		c.Bytes("data", &b.Data, size)
	})
}
