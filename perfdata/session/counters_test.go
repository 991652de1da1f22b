package session_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

func group(flags header.Flags, format header.ReadFormat) perfdata.Meta {
	meta := clock(header.SampleRead)
	leader := &meta.Events[0]
	leader.Group, leader.IDs = 1, []uint64{1, 3}
	leader.Attr.Flags |= flags
	leader.Attr.ReadFormat = format | header.ReadGroup | header.ReadTotalTimeEnabled | header.ReadTotalTimeRunning
	member := *leader
	member.Name, member.Attr.Config, member.IDs = "page-faults", 2, []uint64{2, 4}
	meta.Events = append(meta.Events, member)
	return meta
}

// reading has the totals of the counters with the ids id and id+1. They ran for half of the time.
func reading(time uint64, tid int32, id, leader, member uint64) *records.Sample {
	s := sample(time, 7, tid, 0x1000)
	s.ID, s.Read = id, records.Counts{TimeEnabled: 2 * time, TimeRunning: time, Values: []records.Count{{Value: leader, ID: id}, {Value: member, ID: id + 1}}}
	return s
}

func TestGroupMembersGetDifferences(t *testing.T) {
	threads := bodies{reading(1, 7, 1, 10, 5), reading(2, 8, 1, 30, 5), reading(3, 7, 1, 35, 6)}
	cpus := bodies{reading(1, 7, 1, 10, 1), reading(2, 7, 3, 30, 0), reading(3, 7, 1, 15, 1)}
	for _, c := range []struct {
		name  string
		meta  perfdata.Meta
		scale bool
		all   bodies
		want  []string // event:period
	}{
		{"threads share a counter", group(0, header.ReadID), false, threads, []string{"0:10", "1:5", "0:20", "0:5", "1:1"}},
		{"inherited counters are per thread", group(header.FlagInherit, header.ReadID), false, threads, []string{"0:10", "1:5", "0:30", "1:5", "0:25", "1:1"}},
		{"each id has a total", group(0, header.ReadID), false, cpus, []string{"0:10", "1:1", "0:30", "0:5"}},
		{"values without ids", group(0, 0), false, cpus, []string{"0:10", "1:1", "0:30", "0:5"}},
		{"scaled", group(0, header.ReadID), true, cpus, []string{"0:20", "1:2", "0:60", "0:10"}},
		{"an unknown id is skipped", group(0, header.ReadID), false, bodies{func() *records.Sample {
			s := reading(1, 7, 1, 10, 5)
			s.Read.Values[1].ID = 99
			return s
		}()}, []string{"0:10"}},
		{
			"unlike in perf, a total that falls starts again", group(header.FlagInherit, header.ReadID), false,
			bodies{reading(1, 7, 1, 10, 0), reading(2, 7, 1, 4, 0)}, []string{"0:10", "0:4"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, start(t, c.meta, &session.Options{Scale: c.scale}, c.all), func(s *session.Sample) string { return fmt.Sprint(s.Event, ":", s.Period) }, c.want...)
		})
	}
}

func TestReadRecordsAndLossesAreSummed(t *testing.T) {
	read := func(event int, time, leader, member uint64) *records.Read {
		return &records.Read{PID: 7, TID: 7, Counts: reading(time, 7, 1, leader, member).Read, SampleID: records.SampleID{Event: event, Time: time}}
	}
	s := start(t, group(0, header.ReadID), nil, bodies{
		read(0, 1, 10, 1), read(1, 1, 10, 1), read(0, 2, 20, 2), read(1, 2, 20, 2),
		&records.Lost{Lost: 5}, &records.LostSamples{Lost: 6}, &records.LostSamples{Misc: records.MiscLostSamplesBPF, Lost: 7},
	})
	expect(t, s, where)
	if want := []session.ReadTotal{{Value: 30, TimeEnabled: 6, TimeRunning: 3}, {Value: 3, TimeEnabled: 6, TimeRunning: 3}}; !slices.Equal(s.ReadTotals(), want) {
		t.Errorf("totals %v, want %v", s.ReadTotals(), want)
	}
	if s.Losses() != (session.Losses{Records: 5, Samples: 6, Filtered: 7}) {
		t.Errorf("losses %#v", s.Losses())
	}
}
