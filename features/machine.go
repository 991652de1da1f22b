package features

// text is the layout of a feature that is one string. Some writers leave such a section empty.
func (c *codec) text(name string, p *string) {
	if c.emptySection(len(*p)) {
		return
	}
	c.Str(name, p)
}

// Hostname is the name of the recorded machine (HEADER_HOSTNAME).
type Hostname struct{ Name string }

// ID returns [IDHostname].
func (*Hostname) ID() ID { return IDHostname }

func (f *Hostname) layout(c *codec) { c.text("hostname", &f.Name) }

// OSRelease is the kernel release (HEADER_OSRELEASE).
type OSRelease struct{ Release string }

// ID returns [IDOSRelease].
func (*OSRelease) ID() ID { return IDOSRelease }

func (f *OSRelease) layout(c *codec) { c.text("os_release", &f.Release) }

// Version is the version of perf, as free text (HEADER_VERSION).
type Version struct{ Version string }

// ID returns [IDVersion].
func (*Version) ID() ID { return IDVersion }

func (f *Version) layout(c *codec) { c.text("version", &f.Version) }

// Arch is the machine as uname prints it (HEADER_ARCH).
type Arch struct{ Name string }

// ID returns [IDArch].
func (*Arch) ID() ID { return IDArch }

func (f *Arch) layout(c *codec) { c.text("arch", &f.Name) }

// NrCPUs counts the CPUs (HEADER_NRCPUS).
type NrCPUs struct{ Available, Online uint32 }

// ID returns [IDNrCPUs].
func (*NrCPUs) ID() ID { return IDNrCPUs }

func (f *NrCPUs) layout(c *codec) {
	c.U32("nr_cpus_avail", &f.Available)
	c.U32("nr_cpus_online", &f.Online)
}

// CPUDesc is the model name of the CPU (HEADER_CPUDESC).
type CPUDesc struct{ Desc string }

// ID returns [IDCPUDesc].
func (*CPUDesc) ID() ID { return IDCPUDesc }

func (f *CPUDesc) layout(c *codec) { c.text("cpu_desc", &f.Desc) }

// CPUID identifies the CPU model, in a form that depends on the architecture (HEADER_CPUID).
type CPUID struct{ CPUID string }

// ID returns [IDCPUID].
func (*CPUID) ID() ID { return IDCPUID }

func (f *CPUID) layout(c *codec) { c.text("cpuid", &f.CPUID) }

// TotalMem is the size of the machine's memory (HEADER_TOTAL_MEM).
type TotalMem struct{ KiB uint64 }

// ID returns [IDTotalMem].
func (*TotalMem) ID() ID { return IDTotalMem }

func (f *TotalMem) layout(c *codec) { c.U64("total_mem", &f.KiB) }

// EMachine is the architecture in ELF terms (HEADER_E_MACHINE).
type EMachine struct{ Machine, Flags uint32 }

// ID returns [IDEMachine].
func (*EMachine) ID() ID { return IDEMachine }

func (f *EMachine) layout(c *codec) {
	c.U32("e_machine", &f.Machine)
	c.U32("e_flags", &f.Flags)
}

// ClnSize is the size of a cache line (HEADER_CLN_SIZE).
type ClnSize struct{ Bytes uint32 }

// ID returns [IDClnSize].
func (*ClnSize) ID() ID { return IDClnSize }

func (f *ClnSize) layout(c *codec) { c.U32("cln_size", &f.Bytes) }
