package records

// An Mmap is a new mapping (PERF_RECORD_MMAP). The kernel's own have PID -1.
type Mmap struct {
	Misc      Misc
	PID, TID  int32
	Addr, Len uint64
	// Pgoff is the file offset in bytes. In the kernel's map it is the
	// run-time address of the symbol that Filename ends in.
	Pgoff    uint64
	Filename []byte
	SampleID SampleID
}

// Type returns [TypeMmap].
func (*Mmap) Type() Type { return TypeMmap }

// Decode implements [Body].
func (m *Mmap) Decode(r *Record) error {
	c := r.decoder(TypeMmap, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Mmap) layout(c *codec) {
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	c.mapping(&m.Addr, &m.Len, &m.Pgoff)
	c.defaultMode(&m.Misc, m.Addr)
	c.name("filename", &m.Filename)
	c.trailer(&m.SampleID)
}

func (c *codec) mapping(addr, length, pgoff *uint64) {
	c.Hex("addr", addr)
	c.Hex("len", length)
	c.Hex("pgoff", pgoff)
}

// An Mmap2 is an [Mmap] that also identifies the file (PERF_RECORD_MMAP2): by
// BuildID if that is not empty or Misc has [MiscMmapBuildID], else by device and inode.
type Mmap2 struct {
	Misc               Misc
	PID, TID           int32
	Addr, Len, Pgoff   uint64
	Maj, Min           uint32
	Ino, InoGeneration uint64
	BuildID            []byte // at most 20 bytes
	Prot, Flags        uint32 // as for mmap(2)
	Filename           []byte
	SampleID           SampleID
}

// Type returns [TypeMmap2].
func (*Mmap2) Type() Type { return TypeMmap2 }

// Decode implements [Body].
func (m *Mmap2) Decode(r *Record) error {
	c := r.decoder(TypeMmap2, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *Mmap2) layout(c *codec) {
	if c.Decoding() {
		*m = Mmap2{}
	}
	c.misc(&m.Misc)
	c.task(&m.PID, &m.TID)
	c.mapping(&m.Addr, &m.Len, &m.Pgoff)
	c.defaultMode(&m.Misc, m.Addr)
	if m.Misc&MiscMmapBuildID != 0 || len(m.BuildID) > 0 || c.Has("build_id") {
		c.miscValue |= MiscMmapBuildID
		size := c.Count("build_id_size", 1, len(m.BuildID))
		c.Reserved("reserved", 3)
		c.BuildID(&m.BuildID, size)
	} else {
		c.U32("maj", &m.Maj)
		c.U32("min", &m.Min)
		c.U64("ino", &m.Ino)
		c.U64("ino_generation", &m.InoGeneration)
	}
	c.U32("prot", &m.Prot)
	if c.Parsing() && !c.Has("prot") {
		m.Prot = protReadExec
	}
	c.U32("flags", &m.Flags)
	c.name("filename", &m.Filename)
	c.trailer(&m.SampleID)
}

const protReadExec = 5

// A BuildID ties a file name to a build id (PERF_RECORD_HEADER_BUILD_ID).
type BuildID struct {
	Misc Misc
	PID  int32 // -1 for the host, or the process of a guest
	// BuildID has 20 bytes, zero-filled, unless Misc has [MiscBuildIDSize].
	// The encoder sets that flag for any other length.
	BuildID  []byte
	Filename []byte
}

// Type returns [TypeBuildID].
func (*BuildID) Type() Type { return TypeBuildID }

// Decode implements [Body].
func (m *BuildID) Decode(r *Record) error {
	c := r.decoder(TypeBuildID, nil)
	m.layout(&c)
	return c.finish(r)
}

func (m *BuildID) layout(c *codec) {
	c.misc(&m.Misc)
	c.I32("pid", &m.PID)
	if c.SizedBuildID(&m.BuildID, m.Misc&MiscBuildIDSize != 0) {
		c.miscValue |= MiscBuildIDSize
	}
	// The zero trailer that perf 6.12 appends ends up as slack of the name.
	c.name("filename", &m.Filename)
}
