package inspect

import (
	"fmt"
	"strings"
	"time"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/text"
)

// These limits make the short summary fit a screen.
const (
	maxCommandBytes   = 250
	maxDetailedEvents = 4
	maxNamedEvents    = 24
)

// Text returns the summary for a terminal. With all it has every event and
// feature in full; otherwise it fits a screen.
func (info *Info) Text(all bool) string {
	var page text.Page
	page.Row("file", info.File)
	page.Row("format", info.formatText())
	page.Row("recorded by", info.recorderText())
	page.Row("machine", info.machineText())
	page.Row("hardware", info.hardwareText())
	page.Row("command", info.commandText(all))
	page.Row("duration", info.durationText())

	page.Line("")
	if all {
		info.addFullEvents(&page)
		page.Line("")
		info.addFullFeatures(&page)
	} else {
		info.addShortEvents(&page)
		page.Line("")
		page.Row("features", info.featureNames())
	}
	return page.String()
}

func (info *Info) formatText() string {
	return text.List(
		info.Mode+" mode",
		info.ByteOrder+"-endian",
		when(info.Compressed, "zstd"),
		text.ByteSize(uint64(info.Size)),
	)
}

func (info *Info) recorderText() string {
	simpleperf := strings.TrimSpace("simpleperf " + info.set.MetaInfo("simpleperf_version"))
	return text.List(
		when(info.Version != "", "perf "+info.Version),
		when(info.set.Has(features.IDSimpleperfMetaInfo), simpleperf),
	)
}

func (info *Info) machineText() string {
	return text.List(
		info.Hostname,
		info.set.MetaInfo("product_props"),
		info.Arch,
		when(info.OSRelease != "", "Linux "+info.OSRelease),
	)
}

func (info *Info) hardwareText() string {
	var parts []string

	var model features.CPUDesc
	if info.set.Get(&model) == nil {
		parts = append(parts, model.Desc)
	}

	var cpus features.NrCPUs
	if info.set.Get(&cpus) == nil && cpus.Available > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d CPUs online", cpus.Online, cpus.Available))
	}

	var memory features.TotalMem
	if info.set.Get(&memory) == nil && memory.KiB > 0 {
		parts = append(parts, text.ByteSize(memory.KiB*1024))
	}
	return text.List(parts...)
}

func (info *Info) commandText(all bool) string {
	command := strings.Join(info.Cmdline, " ")
	if all || len(command) <= maxCommandBytes {
		return command
	}

	// The cut may fall inside a character.
	return strings.ToValidUTF8(command[:maxCommandBytes], "") + "..."
}

func (info *Info) durationText() string {
	switch {
	case info.Duration == nil:
		return "not in the header; perfdump stats measures it"
	case *info.Duration == 0:
		return ""
	default:
		return time.Duration(*info.Duration).Round(time.Microsecond).String()
	}
}

func (info *Info) addFullEvents(page *text.Page) {
	for i := range info.Events {
		e := &info.Events[i]
		info.addEventHeading(page, i)
		page.Row("  attr", e.Attr.String())
		page.Row("  ids", strings.Trim(fmt.Sprint(e.IDs), "[]"))
	}
}

// addShortEvents describes the first few events, and only names the next ones.
func (info *Info) addShortEvents(page *text.Page) {
	previousFields := ""
	for i := range min(len(info.Events), maxDetailedEvents) {
		attr := &info.Events[i].Attr
		info.addEventHeading(page, i)

		// Most events of a recording have the same fields, which are shown once.
		fields := sampleFieldsText(attr)
		if fields != previousFields {
			page.Row("  samples", fields)
		}
		previousFields = fields

		page.Row("  branches", flagWords(attr.BranchSampleType))
		page.Row("  flags", attrFlagsText(attr))
	}
	if len(info.Events) <= maxDetailedEvents {
		return
	}

	var names []string
	for i := maxDetailedEvents; i < min(len(info.Events), maxNamedEvents); i++ {
		names = append(names, info.Events[i].Name)
	}
	if len(info.Events) > maxNamedEvents {
		names = append(names, "...")
	}
	label := fmt.Sprintf("%d more", len(info.Events)-maxDetailedEvents)
	page.Row(label, text.List(names...)+" (--all shows them)")
}

func (info *Info) addEventHeading(page *text.Page, i int) {
	e := &info.Events[i]
	page.Row(fmt.Sprintf("event %d", i), text.List(
		e.Name,
		fmt.Sprintf("type %v", e.Attr.Type),
		fmt.Sprintf("config %#x", e.Attr.Config),
		rateText(&e.Attr),
		info.groupText(i),
	))
}

func rateText(attr *header.Attr) string {
	switch {
	case attr.SamplePeriod == 0:
		return ""
	case attr.Flags&header.FlagFreq != 0:
		return fmt.Sprintf("%d Hz", attr.SamplePeriod)
	default:
		return fmt.Sprintf("every %d", attr.SamplePeriod)
	}
}

// groupText says which group event i is in. The first event of a group leads it.
func (info *Info) groupText(i int) string {
	e := &info.Events[i]
	if e.Group == 0 {
		return ""
	}

	role := "in"
	if i == 0 || info.Events[i-1].Group != e.Group {
		role = "leads"
	}
	return strings.TrimSpace(fmt.Sprintf("%s group %d %s", role, e.Group, e.GroupName))
}

func sampleFieldsText(attr *header.Attr) string {
	fields := flagWords(attr.SampleType)
	if attr.SampleType&header.SampleRead != 0 {
		fields += " (read: " + flagWords(attr.ReadFormat) + ")"
	}
	return fields
}

func attrFlagsText(attr *header.Attr) string {
	flags := flagWords(attr.Flags)
	if attr.PreciseIP != 0 {
		flags += fmt.Sprintf(" precise_ip=%d", attr.PreciseIP)
	}
	return strings.TrimSpace(flags)
}

// flagWords separates the names in a set of flags by spaces, at which a row can wrap.
func flagWords(flags fmt.Stringer) string {
	return strings.ReplaceAll(flags.String(), "|", " ")
}

func (info *Info) featureNames() string {
	var names []string
	for _, sec := range info.set.Sections() {
		names = append(names, strings.ToLower(sec.ID.String()))
	}
	return strings.Join(names, " ")
}

func (info *Info) addFullFeatures(page *text.Page) {
	for _, sec := range info.set.Sections() {
		// Summarize has reported those that do not decode.
		if feature, err := info.set.Decode(sec.ID); err == nil {
			page.Line(string(features.AppendText(nil, feature)))
		}
	}
}
