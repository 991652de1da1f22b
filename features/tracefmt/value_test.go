package tracefmt_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

func TestFieldValues(t *testing.T) {
	for _, c := range []struct {
		declaration  string
		size, signed int
		raw          w.L    // from offset 4
		want         string // JSON, or empty if the data is too short
	}{
		{"s8 x", 1, 1, w.L{w.U8(-2)}, "-2"},
		{"char x", 1, 0, w.L{"A"}, "65"},
		{"short x", 2, 1, w.L{w.U16(-2)}, "-2"},
		{"unsigned int x", 4, 0, w.L{w.U32(-2)}, "4294967294"},
		{"long x", 8, 1, w.L{-2}, "-2"},
		{"u64 x", 8, 0, w.L{-2}, "18446744073709551614"},
		{"const char * x", 8, 0, w.L{0x1234}, `"0x1234"`},
		{"void *x", 4, 0, w.L{w.U32(0x1234)}, `"0x1234"`},
		{"char x[8]", 8, 1, w.L{"a\"\x00stale"}, `"a\""`},
		{"char x[TASK_COMM_LEN]", 4, 0, w.L{"full"}, `"full"`},
		{"__u8 x[sizeof(struct in_addr)]", 4, 0, w.L{"\x7f\x00\x00\x01"}, "[127,0,0,1]"},
		{"unsigned long x[2]", 16, 0, w.L{1, 2}, "[1,2]"},
		{"int x[N]", 8, 1, w.L{w.U32(-1), w.U32(2)}, "[-1,2]"},
		{"mode_t x[2]", 4, 0, w.L{w.U16(1), w.U16(2)}, "[1,2]"},
		{"struct odd x", 3, 1, w.L{"\xff\x02\x03"}, "[255,2,3]"},
		{"__data_loc char[] x", 4, 0, w.L{w.U32(3<<16 | 9), "-sh\x00-"}, `"sh"`},
		{"__data_loc char[] x", 4, 0, w.L{w.U32(0)}, `""`},
		{"__data_loc char x[]", 4, 0, w.L{w.U32(2<<16 | 8), "sh-"}, `"sh"`},
		{"__data_loc char[] x", 2, 0, w.L{w.U16(6), "old\x00"}, `"old"`},
		{"__data_loc x", 2, 0, w.L{w.U16(6), "\x01\x02"}, "[1,2]"},
		{"__data_loc s16[] x", 4, 1, w.L{w.U32(4<<16 | 8), w.U16(-1), w.U16(2)}, "[-1,2]"},
		{"__data_loc cpumask_t x", 4, 0, w.L{w.U32(8<<16 | 8), 5}, "[5]"},
		{"__rel_loc char[] x", 4, 0, w.L{w.U32(2<<16 | 1), "-sh-"}, `"sh"`},
		{"char x[]", 0, 0, w.L{"to end"}, `"to end"`},
		{"char x", 0, 0, w.L{"to end"}, `"to end"`},
		{"u32 x[]", 0, 0, w.L{w.U32(1), w.U32(2), "-"}, "[1,2]"},
		{"int x", 4, 1, w.L{w.U16(0)}, ""},
		{"__data_loc char[] x", 4, 0, w.L{w.U32(3<<16 | 8), "sh"}, ""},
		{"__rel_loc char[] x", 4, 0, w.L{w.U32(-1)}, ""},
	} {
		w.EachOrder(t, c.declaration, func(t *testing.T, order header.ByteOrder) {
			text := fmt.Sprintf("ID: 9\n\tfield:%s;\toffset:4;\tsize:%d;\tsigned:%d;\n", c.declaration, c.size, c.signed)
			d, err := tracefmt.Parse(tracingData(order, "0.6", text))
			if err != nil {
				t.Fatal(err)
			}
			v, err := d.Format(9).Field("x").Value(w.Bytes(order, "head", c.raw))
			if got := string(v.AppendJSON(nil)); errors.Is(err, header.ErrTruncated) != (c.want == "") || err == nil && got != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}
