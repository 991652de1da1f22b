// Package wiretest lays out bytes for tests. It shares no code with the codec that they check.
package wiretest

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
)

// The parts that [Bytes] takes. Besides these, an int or uint64 is eight bytes,
// and a string or []byte is itself.
type (
	// L is parts in a row.
	L []any
	// U8 is one byte.
	U8 int64
	// U16 is two bytes.
	U16 int64
	// U32 is four bytes.
	U32 int64
	// Zeros is that many zero bytes.
	Zeros int
	// Str is a string after its 32-bit length, padded to 64 bytes.
	Str string
	// ByOrder is a part that is laid out differently in the two byte orders.
	ByOrder struct{ Little, Big any }
)

// Chars is s in an array of n bytes.
func Chars(s string, n int) L { return L{s, Zeros(n - len(s))} }

// Orders are both byte orders.
var Orders = []header.ByteOrder{header.LittleEndian, header.BigEndian}

// Bytes joins parts.
func Bytes(order header.ByteOrder, parts ...any) []byte {
	var o binary.AppendByteOrder = binary.LittleEndian
	if order == header.BigEndian {
		o = binary.BigEndian
	}

	var b []byte
	for _, part := range parts {
		switch v := part.(type) {
		case L:
			b = append(b, Bytes(order, v...)...)
		case U8:
			b = append(b, byte(v))
		case U16:
			b = o.AppendUint16(b, uint16(v))
		case U32:
			b = o.AppendUint32(b, uint32(v))
		case int:
			b = o.AppendUint64(b, uint64(v))
		case uint64:
			b = o.AppendUint64(b, v)
		case string:
			b = append(b, v...)
		case []byte:
			b = append(b, v...)
		case Zeros:
			b = append(b, make([]byte, v)...)
		case Str:
			const align = 64
			size := (len(v)/align + 1) * align // with room for a NUL
			b = append(b, Bytes(order, U32(size), Chars(string(v), size))...)
		case ByOrder:
			chosen := v.Little
			if order == header.BigEndian {
				chosen = v.Big
			}
			b = append(b, Bytes(order, chosen)...)
		default:
			panic(fmt.Sprintf("wiretest: %T is not a part", part))
		}
	}
	return b
}

// Record is a record header and a body.
func Record(order header.ByteOrder, recordType U32, misc U16, body ...any) []byte {
	const headerSize = 8
	b := Bytes(order, body...)
	return Bytes(order, recordType, misc, U16(headerSize+len(b)), b)
}

// EachOrder runs a subtest for each byte order.
func EachOrder(t *testing.T, name string, test func(t *testing.T, order header.ByteOrder)) {
	t.Helper()
	for _, order := range Orders {
		t.Run(name+"/"+order.String(), func(t *testing.T) { test(t, order) })
	}
}

// Main is a TestMain that makes property tests repeatable.
// RAPID_SEED=0 or -rapid.seed=0 picks a random seed instead.
func Main(m *testing.M) {
	defaults := []struct{ variable, flag, value string }{
		{variable: "RAPID_SEED", flag: "rapid.seed", value: "1"},
		{variable: "RAPID_CHECKS", flag: "rapid.checks", value: "500"},
		{variable: "RAPID_NOFAILFILE", flag: "rapid.nofailfile", value: "true"},
	}
	for _, d := range defaults {
		if os.Getenv(d.variable) != "" {
			continue
		}
		if err := flag.Set(d.flag, d.value); err != nil {
			panic(err)
		}
	}

	m.Run()
}
