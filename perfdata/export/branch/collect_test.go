package branch_test

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/export/branch"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/records"
)

// The code of testdata/app has the offsets from about 0x6a0 to 0x890, and addresses that are 0x1000 higher.
// These tests map its first page, and a library, at:
const (
	app = 0x550000
	lib = 0x7f0000
)

const anyBranch = header.BranchAny | header.BranchUser

// mapped maps a page of a file. id is its build id in hex, or empty.
func mapped(pid int32, address uint64, name, id string) *records.Mmap2 {
	const readAndExecute = 5
	buildID, _ := hex.DecodeString(id)
	return &records.Mmap2{
		Misc: user, PID: pid, TID: pid, Addr: address, Len: 0x1000,
		Prot: readAndExecute, Filename: []byte(name), BuildID: buildID,
	}
}

func jump(from, to uint64) records.Branch { return records.Branch{From: from, To: to} }

// sampled takes its branches newest first.
func sampled(pid int32, stack ...records.Branch) *records.Sample {
	return &records.Sample{Misc: user, PID: pid, TID: pid, Time: 1, BranchStack: stack}
}

// twoJumps is a sample whose export is twoJumpsBOLT.
func twoJumps(pid int32, start uint64) *records.Sample {
	return sampled(pid, jump(start+0x720, start+0x730), jump(start+0x700, start+0x710))
}

const twoJumpsBOLT = "T 1700 1710 1720 1\nB 1720 1730 1 0\n"

func TestWhatIsCountedAndLeftOut(t *testing.T) {
	binary := openBinary(t, "testdata/app")
	id := binary.BuildID()

	tests := map[string]struct {
		filter  header.BranchSampleType
		bodies  []records.Body
		want    string
		summary []string
	}{
		"addresses are virtual, not offsets": {
			filter:  anyBranch,
			bodies:  []records.Body{twoJumps(1, app)},
			want:    twoJumpsBOLT,
			summary: []string{"branches: 2 counted, none left out", "ranges: 1 counted, none left out"},
		},
		"processes add up, and another's file at the same address does not": {
			filter: anyBranch,
			bodies: []records.Body{
				mapped(2, lib, "/bin/app", id), mapped(2, app, "/lib/libc.so", ""),
				twoJumps(1, app), twoJumps(2, app), twoJumps(2, lib),
			},
			want:    "T 1700 1710 1720 2\nB 1720 1730 2 0\n",
			summary: []string{"4 counted; left out 2 outside the binary", "2 counted; left out 1 outside the binary"},
		},
		"a call out and its return": {
			filter: anyBranch,
			bodies: []records.Body{sampled(1, jump(app+0x720, app+0x730), jump(lib+8, app+0x705), jump(app+0x700, lib))},
			want:   "T X:0 1705 1720 1\nB 1700 X:0 1 0\nB 1720 1730 1 0\n",
		},
		"a misprediction has a line of its own": {
			filter: anyBranch,
			bodies: []records.Body{
				sampled(1, jump(app+0x720, app+0x730), records.Branch{From: app + 0x700, To: app + 0x710, Mispredicted: true}),
			},
			want: "T 1700 1710 1720 1\nB 1700 1710 0 1\nB 1720 1730 1 0\n",
		},
		"a range runs across branches that were not taken": {
			filter: anyBranch,
			bodies: []records.Body{sampled(1,
				jump(app+0x720, app+0x730),
				records.Branch{From: app + 0x718, To: app + 0x800, NotTaken: true},
				records.Branch{From: app + 0x714, To: app + 0x800, Spec: 1},
				jump(app+0x700, app+0x710),
			)},
			want:    twoJumpsBOLT,
			summary: []string{"left out 2 not taken"},
		},
		"a backward range": {
			filter:  anyBranch,
			bodies:  []records.Body{sampled(1, jump(app+0x708, app+0x730), jump(app+0x700, app+0x710))},
			want:    "B 1700 1710 1 0\nB 1708 1730 1 0\n",
			summary: []string{"ranges: 0 counted; left out 1 that run backward"},
		},
		"a range into another copy of the binary": {
			filter: anyBranch,
			bodies: []records.Body{
				mapped(1, 0x660000, "/bin/app", id), sampled(1, jump(0x660720, 0x660730), jump(app+0x700, app+0x710)),
			},
			want:    "B 1700 1710 1 0\nB 1720 1730 1 0\n",
			summary: []string{"1 that leave the binary"},
		},
		"a filter of calls gives no ranges": {
			filter:  header.BranchAnyCall,
			bodies:  []records.Body{twoJumps(1, app)},
			want:    "B 1700 1710 1 0\nB 1720 1730 1 0\n",
			summary: []string{"1 of an event that records only some kinds of branch"},
		},
		"stacks made from a trace name no kind": {
			filter: header.BranchHWIndex,
			bodies: []records.Body{twoJumps(1, app)},
			want:   twoJumpsBOLT,
		},
		"headers in the page of the code are outside": {
			filter:  anyBranch,
			bodies:  []records.Body{sampled(1, jump(app+0x10, app+0x710))},
			want:    "B X:0 1710 1 0\n",
			summary: []string{"no code there: 1"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bodies := []records.Body{mapped(1, app, "/bin/app", id), mapped(1, lib, "/lib/libc.so", "")}
			profile, err := collect(t, encode(t, metaOf(test.filter), append(bodies, test.bodies...)), binary, nil)
			check(t, err)
			equal(t, "export", written(t, profile.WriteBOLT), test.want)
			contains(t, strings.Join(profile.Summary(), "\n"), test.summary...)
		})
	}
}

func TestTheBinaryIsMatchedByBuildIDOrElseByName(t *testing.T) {
	binary := openBinary(t, "testdata/app")
	id := binary.BuildID()
	otherID := strings.Repeat("ab", 20)
	ownPath, err := filepath.Abs("testdata/app")
	check(t, err)

	// The first file has twoJumps, and the second another branch.
	tests := map[string]struct {
		first, second *records.Mmap2
		byName        bool
		wantErr       string
	}{
		"renamed":               {first: mapped(1, app, "/bin/server", id), second: mapped(1, lib, "/bin/app", "")},
		"beside another build":  {first: mapped(1, app, "/bin/app", id), second: mapped(1, lib, "/old/app", otherID)},
		"by name":               {first: mapped(1, app, "/bin/app", ""), second: mapped(1, lib, "/bin/app2", ""), byName: true},
		"deleted while it runs": {first: mapped(1, app, "/bin/app (deleted)", ""), second: mapped(1, lib, "/x", ""), byName: true},
		"by its whole path": {
			first: mapped(1, app, filepath.ToSlash(ownPath), ""), second: mapped(1, lib, "/bin/app", ""), byName: true,
		},
		"two of its name": {
			first: mapped(1, app, "/a/app", ""), second: mapped(1, lib, "/b/app", ""),
			wantErr: "could be any of /a/app, /b/app",
		},
		"another build": {
			first: mapped(1, app, "/bin/app", otherID), second: mapped(1, lib, "/x", ""),
			wantErr: "build id (" + id + ") differs from that of the recorded /bin/app (" + otherID + ")",
		},
		"absent": {
			first: mapped(1, app, "/bin/sh", otherID), second: mapped(1, lib, "/bin/cat", ""),
			wantErr: "does not contain testdata/app: its branches are in /bin/sh, /bin/cat",
		},
		"no maps": {
			first: mapped(2, app, "/bin/app", id), second: mapped(2, lib, "/x", ""),
			wantErr: "no record maps a file at any of its branches",
		},
		"no code at the branches": {
			first: mapped(1, app+0x700, "/bin/app", ""), second: mapped(1, lib, "/x", ""),
			wantErr: "has no code where the recorded file has its branches",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bodies := []records.Body{test.first, test.second, sampled(1, jump(lib+0x800, lib+0x810)), twoJumps(1, app)}
			profile, err := collect(t, encode(t, metaOf(anyBranch), bodies), binary, nil)
			if test.wantErr != "" {
				failsWith(t, err, test.wantErr)
				return
			}

			check(t, err)
			equal(t, "export", written(t, profile.WriteBOLT), twoJumpsBOLT)
			equal(t, "a warning", strings.Contains(strings.Join(profile.Summary(), "\n"), "by its name"), test.byName)
		})
	}
}

func TestALinkMatchesByTheNameOfItsTarget(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	target, err := filepath.Abs("testdata/app")
	check(t, err)
	link := filepath.Join(t.TempDir(), "current")
	check(t, os.Symlink(target, link))

	recording := encode(t, metaOf(anyBranch), []records.Body{mapped(1, app, "/bin/app", ""), twoJumps(1, app)})
	profile, err := collect(t, recording, openBinary(t, link), nil)
	check(t, err)
	equal(t, "export", written(t, profile.WriteBOLT), twoJumpsBOLT)
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	contains(t, err.Error(), parts...)
}

func TestARecordingWithoutBranchesSaysWhatToRecord(t *testing.T) {
	tests := map[string]struct {
		filter header.BranchSampleType
		sample *records.Sample
	}{
		"the recording has no branch stacks": {sample: sampled(1)},
		"no sample has a taken branch":       {filter: anyBranch, sample: sampled(1)},
		"only call stacks":                   {filter: header.BranchCallStack | header.BranchUser, sample: twoJumps(1, app)},
	}
	for want, test := range tests {
		recording := encode(t, metaOf(test.filter), []records.Body{mapped(1, app, "/bin/app", ""), test.sample})
		_, err := collect(t, recording, openBinary(t, "testdata/app"), nil)
		failsWith(t, err, want, "perf record -j any,u")
	}
}

func TestEventsAddUpUnlessOneIsSelected(t *testing.T) {
	binary := openBinary(t, "testdata/app")
	meta := metaOf(anyBranch, anyBranch, header.BranchCallStack, 0)
	bodies := []records.Body{mapped(1, app, "/bin/app", "")}
	for event := range 3 {
		sample := twoJumps(1, app)
		sample.Event = event
		bodies = append(bodies, sample)
	}
	recording := encode(t, meta, bodies)

	all, err := collect(t, recording, binary, nil)
	check(t, err)
	equal(t, "all", written(t, all.WriteBOLT), "T 1700 1710 1720 2\nB 1720 1730 2 0\n")
	contains(t, strings.Join(all.Summary(), "\n"), "are call stacks: 1")

	one, err := collect(t, recording, binary, &export.Options{Event: meta.Events[1].Name})
	check(t, err)
	equal(t, "one", written(t, one.WriteBOLT), twoJumpsBOLT)

	_, err = collect(t, recording, binary, &export.Options{Event: meta.Events[3].Name})
	failsWith(t, err, meta.Events[3].Name+" has no branch stacks")
}

func TestTheStackOfACounterGroupCountsOnce(t *testing.T) {
	meta := metaOf(anyBranch, anyBranch)
	for i := range meta.Events {
		meta.Events[i].Attr.SampleType |= header.SampleRead
		meta.Events[i].Attr.ReadFormat = header.ReadGroup | header.ReadID
	}
	sample := twoJumps(1, app)
	sample.Read.Values = []records.Count{{ID: 1, Value: 5}, {ID: 2, Value: 7}}

	recording := encode(t, meta, []records.Body{mapped(1, app, "/bin/app", ""), sample})
	profile, err := collect(t, recording, openBinary(t, "testdata/app"), nil)
	check(t, err)
	equal(t, "export", written(t, profile.WriteBOLT), twoJumpsBOLT)
}

func TestWhatIsNoProgramIsRefused(t *testing.T) {
	script, err := objfile.NewFile("app", []byte("#!/bin/sh\n"))
	check(t, err)
	_, err = collect(t, read(t, "testdata/perf.data"), script, nil)
	failsWith(t, err, "app has no executable segment")
}

// repeated returns a recording of n equal samples.
func repeated(t testing.TB, n int) []byte {
	bodies := []records.Body{mapped(1, app, "/bin/app", "")}
	for range n {
		bodies = append(bodies, twoJumps(1, app))
	}
	return encode(t, metaOf(anyBranch), bodies)
}

func TestMoreSamplesAllocateNoMore(t *testing.T) {
	binary := openBinary(t, "testdata/app")
	allocations := func(samples int) float64 {
		recording := repeated(t, samples)
		return testing.AllocsPerRun(1, func() {
			_, err := collect(t, recording, binary, nil)
			check(t, err)
		})
	}

	few := allocations(100)
	many := allocations(20_000)
	if many > few+100 {
		t.Errorf("%v allocations for 100 samples, but %v for 20,000", few, many)
	}
}

func TestACancelledSessionGivesNoProfile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f, err := perfdata.FromBytes(repeated(t, 20_000), &perfdata.Options{Context: ctx})
	check(t, err)
	defer f.Close()

	s := session.New(f, &session.Options{Record: func(*records.Record) { cancel() }})
	defer s.Close()
	profile, err := branch.Collect(s, openBinary(t, "testdata/app"), nil)
	if profile != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", profile, err)
	}
}
