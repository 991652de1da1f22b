package records_test

import (
	"bytes"
	"testing"

	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	r "github.com/goperfdata/go-perfdata/records"
)

// simpleperf demands 12 bytes and the blob, padded to 8 for symbols and to 64 for tracing data.
func TestSimpleperfBlobsGetTheSizesThatItAccepts(t *testing.T) {
	for _, test := range []struct{ blob, symbols, tracing int }{
		{blob: 1, symbols: 20, tracing: 76},
		{blob: 4, symbols: 20, tracing: 76},
		{blob: 8, symbols: 20, tracing: 76},
		{blob: 9, symbols: 28, tracing: 76},
		{blob: 64, symbols: 76, tracing: 76},
		{blob: 65, symbols: 84, tracing: 140},
	} {
		blob := bytes.Repeat(bs("a"), test.blob)
		for body, want := range map[r.Body]int{
			&r.SimpleperfKernelSymbol{Kallsyms: blob}: test.symbols,
			&r.SimpleperfTracingData{Data: blob}:      test.tracing,
			&r.TracingData{Inline: true, Data: blob}:  test.tracing,
		} {
			if got, err := schemaOf(0).Append(nil, body); err != nil || len(got) != want {
				t.Errorf("%v with %d bytes has size %d, %v; want %d", body.Type(), test.blob, len(got), err, want)
			}
		}
	}
}

func TestSimpleperfBlobsKeepAnyPaddingThroughText(t *testing.T) {
	s := schemaOf(0)
	for name, record := range map[string][]byte{
		"symbols of simpleperf":      w.Record(0, 32769, 0, u32(8), "aaaaaaaa"),
		"symbols of release 1":       w.Record(0, 32769, 0, u32(8), w.Chars("aaaaaaaa", 12)),
		"tracing data of simpleperf": w.Record(0, 32777, 0, u32(2), w.Chars("ab", 64)),
		"tracing data of release 1":  w.Record(0, 32777, 0, u32(2), w.Chars("ab", 4)),
		"inline data of release 1":   w.Record(0, 66, 0, u32(2), w.Chars("ab", 12)),
	} {
		text := split(t, s, record).AppendLossless(nil)
		if !bytes.Contains(text, bs(`"padding"`)) {
			t.Errorf("%s: %s does not state the padding", name, text)
		}
		if got, err := s.Assemble(nil, text); err != nil || !bytes.Equal(got, record) {
			t.Errorf("%s: %s gives %x, %v; want %x", name, text, got, err, record)
		}
	}
}
