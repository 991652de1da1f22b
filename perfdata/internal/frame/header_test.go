package frame

import (
	"encoding/binary"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/records"
)

func TestHeadersReadAlikeInBothByteOrders(t *testing.T) {
	encoders := map[header.ByteOrder]binary.ByteOrder{
		header.LittleEndian: binary.LittleEndian,
		header.BigEndian:    binary.BigEndian,
	}
	for _, c := range []struct {
		name       string
		typ        records.Type
		size       int
		available  int
		kernelSize int
	}{
		{name: "a sample", typ: 9, size: 0x128, available: 0x128, kernelSize: 0x128},
		{name: "the largest size", typ: 1, size: 0xffff, available: 0x10000, kernelSize: 0xffff},
		{name: "the last kernel type", typ: 63, size: 8, available: 8, kernelSize: 8},
		{name: "the first user type", typ: 64, size: 8, available: 8},
		{name: "a type with a high byte", typ: 9<<24 | 9, size: 8, available: 8},
		{name: "type 0", typ: 0, size: 8, available: 8},
		{name: "smaller than a header", typ: 9, size: 7, available: 8},
		{name: "cut", typ: 9, size: 24, available: 23},
	} {
		for order, encoder := range encoders {
			b := make([]byte, c.available)
			encoder.PutUint32(b, uint32(c.typ))
			encoder.PutUint16(b[4:], 0xffff) // misc
			encoder.PutUint16(b[6:], uint16(c.size))

			if typ, size := TypeOf(b, order), SizeOf(b, order); typ != c.typ || size != c.size {
				t.Errorf("%s, %v: type %d and size %d", c.name, order, typ, size)
			}
			if got := KernelSize(b, order); got != c.kernelSize {
				t.Errorf("%s, %v: KernelSize is %d, want %d", c.name, order, got, c.kernelSize)
			}
		}
	}
}
