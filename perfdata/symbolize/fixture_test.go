package symbolize_test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

const (
	base       = 0x7f0000000000
	kernelText = 0xffffffff9a000000
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// mapping maps a file from its start. id is in hex, or empty.
func mapping(mode records.Misc, addr uint64, name, id string) *records.Mmap2 {
	m := &records.Mmap2{Misc: mode, PID: 7, TID: 7, Addr: addr, Len: 1 << 28, Prot: 5, Filename: []byte(name)}
	if id != "" {
		m.Misc, m.BuildID = mode|records.MiscMmapBuildID, must(hex.DecodeString(id))
	}
	return m
}

// A resolver has the maps of a built recording.
type resolver struct {
	*symbolize.Symbolizer
	maps session.Maps
}

func resolve(opts symbolize.Options, release string, bodies ...records.Body) resolver {
	var set features.Set
	if release != "" {
		must(0, set.Put(&features.OSRelease{Release: release}))
	}
	return resolveWithFeatures(opts, set, bodies...)
}

func resolveWithFeatures(opts symbolize.Options, set features.Set, bodies ...records.Body) resolver {
	meta := perfdata.Meta{
		Events:   []header.Event{{Attr: header.Attr{SampleType: header.SampleIP | header.SampleTID}}},
		Features: set,
	}
	b := must(writer.Marshal(meta, nil, append(bodies, &records.Sample{PID: 7, TID: 7})...))
	s := session.New(must(perfdata.FromBytes(b, nil)), nil)
	if !s.Next() {
		panic(s.Err())
	}
	if opts.BuildIDCache == "" {
		opts.BuildIDCache = os.DevNull // keeps the user's own out of the test
	}
	return resolver{symbolize.New(s, &opts), s.Sample().Maps}
}

func resolveFile(opts symbolize.Options, name, id string) resolver {
	return resolve(opts, "", mapping(records.ModeUser, base, name, id))
}

func (r resolver) frame(addr uint64) session.Frame {
	return session.Frame{Address: addr, Map: r.maps.Find(0, addr)}
}

func (r resolver) expect(t *testing.T, addr uint64, want string) {
	t.Helper()
	got := ""
	if found := r.Lookup(r.frame(addr)); found != nil {
		got = found[len(found)-1].Function
	}
	if got != want {
		t.Errorf("%#x is in %q, want %q; %s", addr, got, want, r.Summary())
	}
}

func (r resolver) expectSummary(t *testing.T, want string) {
	t.Helper()
	got, _, _ := strings.Cut(r.Summary(), "): ") // the help follows
	if strings.TrimSuffix(got, ")") != strings.TrimSuffix(want, ")") {
		t.Errorf("summary %q, want %q", got, want)
	}
}

func put(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, content, 0o600))
	return path
}
