package edit

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/records"
)

// uniteMeta makes the metadata of the output, and tells each input how its events and ids change.
func (m *merger) uniteMeta() error {
	m.meta.ByteOrder = m.inputs[0].meta.ByteOrder

	m.units = map[eventKey][]*unitedUnit{}
	ids := newIDPool(m.inputs)
	for _, in := range m.inputs {
		m.uniteEvents(in)
		m.uniteIDs(in, ids)
		m.adoptFeatures(in)
	}

	// Events of different layouts can be told apart only by an id in a fixed place.
	m.addsIdentifier = records.NewSchema(m.meta.ByteOrder, m.meta.Events).Ambiguous()
	if m.addsIdentifier {
		for i := range m.meta.Events {
			m.meta.Events[i].Attr.SampleType |= header.SampleIdentifier
		}
	}

	if err := m.uniteBuildIDs(); err != nil {
		return err
	}
	if err := m.uniteSymbols(); err != nil {
		return err
	}
	return m.uniteFormats()
}

// sideBandFlags change neither what an event measures nor how its samples look.
const sideBandFlags = header.FlagDisabled | header.FlagEnableOnExec | header.FlagWatermark | header.FlagWriteBackward |
	header.FlagSampleIDAll | header.FlagExcludeGuest |
	header.FlagMmap | header.FlagMmap2 | header.FlagMmapData | header.FlagBuildID |
	header.FlagComm | header.FlagCommExec | header.FlagTask | header.FlagContextSwitch |
	header.FlagNamespaces | header.FlagCgroup | header.FlagKsymbol | header.FlagBPFEvent | header.FlagTextPoke

// An eventKey is equal for events that can become one.
type eventKey struct {
	name string
	attr header.Attr // without the settings in which equal events may differ
}

func keyOfEvent(event header.Event) eventKey {
	attr := event.Attr
	attr.Size = 0
	attr.WakeupEvents = 0
	attr.Flags &^= sideBandFlags
	attr.SampleType &^= header.SampleID | header.SampleIdentifier
	return eventKey{name: event.Name, attr: attr}
}

func sameEvent(a, b header.Event) bool { return keyOfEvent(a) == keyOfEvent(b) }

// An eventUnit is a group, or an event outside any, as a range of indexes. It is united only as a whole.
type eventUnit struct{ start, end int }

func (u eventUnit) of(events []header.Event) []header.Event { return events[u.start:u.end] }

func splitIntoUnits(events []header.Event) []eventUnit {
	var units []eventUnit
	for i, event := range events {
		continuesGroup := i > 0 && event.Group != 0 && event.Group == events[i-1].Group
		if continuesGroup {
			units[len(units)-1].end++
		} else {
			units = append(units, eventUnit{start: i, end: i + 1})
		}
	}
	return units
}

// A unitedUnit is a unit of the output's events.
type unitedUnit struct {
	eventUnit
	lastUser *mergeInput // the last input that has it
}

// uniteEvents matches each unit of an input with an equal one from the inputs before, or adds it.
func (m *merger) uniteEvents(in *mergeInput) {
	for _, unit := range splitIntoUnits(in.meta.Events) {
		events := unit.of(in.meta.Events)
		united := m.findUnit(in, events)
		if united == nil {
			united = m.addUnit(events)
		}
		united.lastUser = in

		for i, event := range events {
			absorbAttr(&m.meta.Events[united.start+i].Attr, &event.Attr)
			in.unitedEvents = append(in.unitedEvents, united.start+i)
		}
	}
}

// findUnit returns a unit of the output with these events, or nil. It passes over those
// that the input has already, so that two equal events of one input stay two.
func (m *merger) findUnit(in *mergeInput, events []header.Event) *unitedUnit {
	for _, unit := range m.units[keyOfEvent(events[0])] {
		if unit.lastUser != in && slices.EqualFunc(unit.of(m.meta.Events), events, sameEvent) {
			return unit
		}
	}
	return nil
}

// addUnit adds events to the output without their ids.
func (m *merger) addUnit(events []header.Event) *unitedUnit {
	start := len(m.meta.Events)
	for _, event := range events {
		event.IDs = nil
		event.Attr.Size = 0
		if event.Group != 0 {
			event.Group = start + 1 // no other group has this number
		}
		m.meta.Events = append(m.meta.Events, event)
	}

	unit := &unitedUnit{eventUnit: eventUnit{start: start, end: len(m.meta.Events)}}
	key := keyOfEvent(events[0])
	m.units[key] = append(m.units[key], unit)
	return unit
}

// absorbAttr makes a united attr describe the records of one more event.
func absorbAttr(united, attr *header.Attr) {
	united.SampleType |= attr.SampleType
	united.Flags |= attr.Flags

	// Every record needs a time to stay in its place, and the output runs forward.
	united.Flags |= header.FlagSampleIDAll
	united.Flags &^= header.FlagWriteBackward
}

// An idPool hands out each event id once.
type idPool struct {
	used map[uint64]bool
	next uint64 // above the ids of all inputs
}

func newIDPool(inputs []*mergeInput) *idPool {
	pool := &idPool{
		used: map[uint64]bool{0: true}, // 0 is no id
		next: 1,
	}
	for _, in := range inputs {
		for _, event := range in.meta.Events {
			for _, id := range event.IDs {
				// Without its top bit, a huge id cannot make the counter wrap.
				pool.next = max(pool.next, id&math.MaxInt64+1)
			}
		}
	}
	return pool
}

// claim returns the id itself if it is free, and otherwise a new one.
func (p *idPool) claim(id uint64) uint64 {
	if p.used[id] {
		id = p.next
		p.next++
	}
	p.used[id] = true
	return id
}

// uniteIDs adds the ids of an input to the united events, and renumbers those that are taken.
func (m *merger) uniteIDs(in *mergeInput, pool *idPool) {
	for i, event := range in.meta.Events {
		united := in.unitedEvents[i]
		oldIDs := event.IDs
		if len(oldIDs) == 0 {
			oldIDs = []uint64{0} // among other events it needs one
		}

		for _, old := range oldIDs {
			id := pool.claim(old)
			if id != old && old != 0 {
				in.newIDs[old] = id
				m.tally("ids that were renumbered")
			}
			in.outputIDs[id] = true
			if in.defaultIDs[united] == 0 { // the first, as a later one may be a guest's
				in.defaultIDs[united] = id
			}
			m.meta.Events[united].IDs = append(m.meta.Events[united].IDs, id)
		}
	}
}

// adoptFeatures takes over the features that no earlier input has.
func (m *merger) adoptFeatures(in *mergeInput) {
	for _, section := range in.meta.Features.Sections() {
		if !m.meta.Features.Has(section.ID) {
			m.meta.Features.PutSection(section)
		}
	}
}

// A listedFile is what a build id is for. The host and each guest have files of their own.
type listedFile struct {
	system replay.SystemID
	name   string
}

func listedFileOf(entry *features.BuildIDEntry) listedFile {
	return listedFile{system: replay.SystemOfBuildID(entry.Misc, entry.PID), name: entry.Filename}
}

// uniteBuildIDs lists the files of all inputs. The header has room for one id of a file,
// so for a file that was rebuilt between the recordings, the later id moves into its maps.
func (m *merger) uniteBuildIDs() error {
	var united features.BuildID
	listed := map[listedFile][]byte{}
	for _, in := range m.inputs {
		for _, entry := range in.meta.Features.BuildIDs() {
			file := listedFileOf(&entry)
			listedID, isListed := listed[file]
			switch {
			case !isListed:
				listed[file] = entry.BuildID
				united.Entries = append(united.Entries, entry)
			case !bytes.Equal(unpadBuildID(listedID), unpadBuildID(entry.BuildID)):
				in.ownBuildIDs[file] = entry.BuildID
				m.note(fmt.Sprintf("%s has another build of %s, whose id is now in its MMAP2 records", in.name, entry.Filename))
			}
		}
	}

	if len(united.Entries) == 0 {
		return nil
	}
	return m.meta.Features.Put(&united)
}

// uniteFormats makes tracing data with the format of each tracepoint that any input has as an event.
func (m *merger) uniteFormats() error {
	formats := formatUnion{texts: map[uint64]string{}}
	for _, in := range m.inputs {
		data, err := tracefmt.FromFeatures(in.meta.Features)
		if err != nil {
			return err
		}
		for _, event := range in.meta.Events {
			format := data.Format(event.Attr.Config)
			if event.Attr.Type != header.TypeTracepoint || format == nil {
				continue
			}
			if !formats.add(data, format) {
				return fmt.Errorf("cannot merge %s: it is from another boot, in which tracepoint %d (%s) has another format",
					in.name, format.ID, event.Name)
			}
		}
	}

	if formats.data == nil {
		return nil
	}
	return m.putTracingData(formats.data)
}

// A formatUnion collects tracepoint formats. The rest of its tracing data comes with the first of them.
type formatUnion struct {
	data  *tracefmt.Data
	texts map[uint64]string // of the formats so far, by id
}

// add takes a format from some tracing data, and reports whether it agrees with those so far.
func (u *formatUnion) add(from *tracefmt.Data, format *tracefmt.Format) bool {
	if known, ok := u.texts[format.ID]; ok {
		return known == format.Text
	}

	if u.data == nil {
		u.data = new(*from)
		u.data.Systems = nil
		u.data.Ftrace = nil
	}
	if from.ByteOrder != u.data.ByteOrder {
		return false
	}

	u.texts[format.ID] = format.Text
	if format.System == "ftrace" {
		u.data.Ftrace = append(u.data.Ftrace, format.Text)
	} else {
		u.data.Systems = append(u.data.Systems, tracefmt.System{Name: format.System, Formats: []string{format.Text}})
	}
	return true
}
