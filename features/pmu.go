package features

// PMUMappings names the PMUs by the type that attrs use (HEADER_PMU_MAPPINGS).
type PMUMappings struct{ PMUs []PMUMapping }

// A PMUMapping names one PMU.
type PMUMapping struct {
	Type uint32
	Name string
}

// ID returns [IDPMUMappings].
func (*PMUMappings) ID() ID { return IDPMUMappings }

func (f *PMUMappings) layout(c *codec) {
	const minPMU = 4 + minStr
	items(c, "pmus", &f.PMUs, minPMU, func(p *PMUMapping) {
		c.U32("type", &p.Type)
		c.Str("name", &p.Name)
	})
}

// A Capability is one file in a PMU's caps folder in sysfs.
type Capability struct{ Name, Value string }

// capabilities is the layout of one PMU's list.
func (c *codec) capabilities(list *[]Capability) {
	const minCapability = 2 * minStr
	items(c, "caps", list, minCapability, func(capability *Capability) {
		c.Str("name", &capability.Name)
		c.Str("value", &capability.Value)
	})
}

// CPUPMUCaps lists the capabilities of the PMU named cpu (HEADER_CPU_PMU_CAPS).
type CPUPMUCaps struct{ Caps []Capability }

// ID returns [IDCPUPMUCaps].
func (*CPUPMUCaps) ID() ID { return IDCPUPMUCaps }

func (f *CPUPMUCaps) layout(c *codec) { c.capabilities(&f.Caps) }

// PMUCaps lists the capabilities of the other PMUs (HEADER_PMU_CAPS).
type PMUCaps struct{ PMUs []PMUCapabilities }

// PMUCapabilities are those of one PMU.
type PMUCapabilities struct {
	Caps []Capability
	Name string
}

// ID returns [IDPMUCaps].
func (*PMUCaps) ID() ID { return IDPMUCaps }

func (f *PMUCaps) layout(c *codec) {
	const minPMU = minList + minStr
	items(c, "pmus", &f.PMUs, minPMU, func(p *PMUCapabilities) {
		c.capabilities(&p.Caps)
		c.Str("pmu_name", &p.Name)
	})
}
