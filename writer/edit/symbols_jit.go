package edit

import (
	"encoding/hex"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// Only a jitdump says which code was at an address at what time, and stored symbols know nothing of time.
// So each piece of code with a frame gets a map record, just before the sample that first needs it. The
// record maps the part of the dump that holds the code, and the names are stored by offset in the dump.

// jitMaps collects those records during a session. It replays the output as a reader without the dumps
// will, and adds a record wherever that reader would have a frame in other code than the session has.
type jitMaps struct {
	byTime map[uint64][]*records.Mmap2 // by the time field of the sample that needs them

	reader  *replay.Machine
	dumps   map[*replay.Object]*session.Object // the reader's object for each dump that has a record
	decoder records.Decoder
}

func newJITMaps(set features.Set) jitMaps {
	m := jitMaps{
		byTime: map[uint64][]*records.Mmap2{},
		reader: replay.NewMachine(set),
		dumps:  map[*replay.Object]*session.Object{},
	}
	m.reader.ExpectLateSamples()
	return m
}

func (m *jitMaps) seeRecord(rec *records.Record) {
	if rec.Type() == records.TypeSample {
		return
	}
	if body, err := m.decoder.Decode(rec); err == nil { // the session reports damage
		m.reader.Apply(body)
	}
}

func (m *jitMaps) seeFrame(sample *session.Sample, f session.Frame) {
	inDump := f.Map != nil && f.Map.Object.Kind == session.ObjectJITDump
	if f.Mode != records.ModeUser || (!inDump && len(m.dumps) == 0) {
		return
	}

	seen := m.reader.Mention(sample.PID, sample.TID).Maps.Find(records.ModeUser, f.Address)
	var seenDump *session.Object
	if seen != nil {
		seenDump = m.dumps[seen.Object]
	}

	switch {
	case inDump:
		same := seenDump == f.Map.Object && seen.FileOffset(f.Address) == f.Map.FileOffset(f.Address)
		if !same {
			added := m.add(sample, codeRecord(f.Map))
			m.dumps[added.Object] = f.Map.Object
		}
	case seenDump != nil:
		m.add(sample, vacatedRecord(seen, f.Map))
	}
}

// add completes a record for the thread and the time of a sample, and returns the reader's map of it.
func (m *jitMaps) add(sample *session.Sample, r *records.Mmap2) *replay.Map {
	raw := sample.Record
	r.PID = sample.PID
	r.TID = sample.TID
	r.SampleID = records.SampleID{
		Event: raw.Event, PID: sample.PID, TID: sample.TID, Time: raw.Time,
		ID: raw.ID, StreamID: raw.StreamID, CPU: raw.CPU,
	}

	m.byTime[raw.Time] = append(m.byTime[raw.Time], r)
	return m.reader.Apply(r).Map
}

// The arguments of mmap that the records state.
const (
	protRead   = 1
	protExec   = 4
	mapPrivate = 2
)

// codeRecord returns the record that maps a piece of code from its dump.
func codeRecord(code *session.Map) *records.Mmap2 {
	dump := code.Object
	r := &records.Mmap2{
		Misc: records.ModeUser, Addr: code.Start, Len: code.End - code.Start, Pgoff: code.Offset,
		Maj: dump.Major, Min: dump.Minor, Ino: dump.Inode, InoGeneration: dump.Generation,
		Prot: protRead | protExec, Flags: mapPrivate, Filename: []byte(dump.Path),
	}
	if id, _ := hex.DecodeString(dump.BuildID); len(id) > 0 && dump.Inode == 0 {
		r.Misc |= records.MiscMmapBuildID
		r.BuildID = id
	}
	return r
}

// vacatedRecord returns the record that ends a piece of code which has moved away.
// now is the map that has taken its place, or nil.
func vacatedRecord(code *replay.Map, now *session.Map) *records.Mmap2 {
	r := &records.Mmap2{
		Misc: records.ModeUser, Addr: code.Start, Len: code.End - code.Start,
		Prot: protRead, Flags: mapPrivate, Filename: []byte("//anon"),
	}
	if now != nil && now.Object.Kind == session.ObjectGenerated {
		r.Prot |= protExec
	}
	return r
}

// A jitMapper is the stage that puts the records of [jitMaps] in their places.
type jitMapper struct {
	*job
	pending map[uint64][]*records.Mmap2
	out     encoder
}

func (m *jitMapper) record(rec *records.Record, next emit) error {
	if rec.Type() != records.TypeSample {
		return next(rec)
	}

	time, _ := rec.Time()
	for _, r := range m.pending[time] {
		m.report.Added++
		if err := m.out.emit(rec, r, next); err != nil {
			return err
		}
	}
	delete(m.pending, time)
	return next(rec)
}

func (m *jitMapper) finish(emit) error {
	for _, left := range m.pending {
		for range left {
			m.tally("pieces of generated code that only a hardware trace has, and whose names cannot be stored")
		}
	}
	return nil
}
