package textform

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/records"
)

// restoreRelease1Padding encodes a line of a disassembly again if it holds a simpleperf blob without "padding".
// Disassemble always writes that key. Release 1 leaves it out if the record is padded to 8 bytes, which is
// its default. rec is the record that the line gives with the default that simpleperf accepts.
func restoreRelease1Padding(rec *records.Record, c *wire.Codec, line []byte) error {
	const (
		blobOffset = records.HeaderSize + 4 // after the blob's length
		// leastInlineSize tells simpleperf's TRACING_DATA from perf's.
		leastInlineSize = 24
	)

	leastSize := 0
	switch rec.Type() {
	case records.TypeSimpleperfKernelSymbol, records.TypeSimpleperfTracingData:
	case records.TypeTracingData:
		var data records.TracingData
		if data.Decode(rec) == nil && !data.Inline {
			return nil
		}
		leastSize = leastInlineSize
	default:
		return nil
	}
	if c.Has("padding") || c.Has("undecoded") {
		return nil
	}

	blobEnd := blobOffset + int(rec.Schema.ByteOrder().Uint32(rec.Bytes[records.HeaderSize:]))
	size := max(wire.AlignUp(blobEnd, 8), leastSize)
	members := line[:len(line)-len("}")]
	padded := fmt.Appendf(nil, `%s,"padding":{"at":%d,"slack":"%x"}}`, members, blobEnd, make([]byte, size-blobEnd))

	var err error
	rec.Bytes, err = rec.Schema.Assemble(rec.Bytes[:0], padded)
	return err
}
