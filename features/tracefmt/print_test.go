package tracefmt

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
)

const testFields = `name: test
ID: 1
format:
	field:int n;	offset:0;	size:4;	signed:1;
	field:__data_loc char[] name;	offset:4;	size:4;	signed:0;
	field:u8 b[16];	offset:8;	size:16;	signed:0;

print fmt: `

// testFallback is the sample of printed, as name=value.
const testFallback = "n=-2 name=cat b=[2,0,0,80,127,0,0,1,0,0,0,0,0,0,0,171]"

type oneSymbol struct{}

func (oneSymbol) KernelSymbol(addr uint64) (string, uint64) {
	if addr>>8 != 1 {
		return "", 0
	}
	return "vm_area_free", addr & 0xff
}

func testSample(order binary.AppendByteOrder) []byte {
	raw := order.AppendUint32(nil, 1<<32-2)
	raw = order.AppendUint32(raw, 4<<16|24)
	raw = append(raw, 2, 0, 0, 80, 127, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 171)
	return append(raw, "cat\x00"...)
}

func testFormat(t testing.TB, kernel Data, printFmt string) *Format {
	kernel.Systems = []System{{Name: "test", Formats: []string{testFields + printFmt}}}
	kernel.PrintkFormats = "0x1000 : \"rcu_preempt\"\n"
	return reparse(t, &kernel).Format(1)
}

func printed(t testing.TB, printFmt string) string {
	return string(testFormat(t, Data{}, printFmt).AppendPrinted(nil, testSample(binary.LittleEndian), oneSymbol{}))
}

// The expected texts follow from C and from the kernel's printk-formats.rst.
var printCases = map[string]string{
	`"%d %u %hhx %#06X %+d %o %c%%", REC->n, REC->n, REC->n, 171, 1, 8, 'x'`:           "-2 4294967294 fe 0X00AB +1 10 x%",
	`"%5d|%-5d|%05d|%.3d|%*d|%.*s", REC->n, 1, REC->n, 7, -3, 1, 2, "abc"`:             "   -2|1    |-0002|007|1  |ab",
	`"%d %d %d %d %d", 1 + 2 * 3, REC->n / 2, REC->n >> 1, REC->n < 1U, (u8)REC->n`:    "7 -1 -1 0 254",
	`"%zu %zu %d", sizeof(long), sizeof(REC->b), ({ int x = REC->n; x < 1 ? x : 1; })`: "8 16 -2",
	`"%s %s", __get_str(name), __get_str(name)[0] == 'c' ? "y" "es" : "no"`:            "cat yes",
	`"%s", __print_flags(REC->b[15], "|", {1, "A"}, {4, "B"}, {10, "C"})`:              "A|C|0xa0",
	`"%4s %s", __print_symbolic(REC->n, {-2, "X"}), __print_symbolic(0, {ENUM, "Y"})`:  "   X 0x0",
	`"%s %s", __print_hex(REC->b, 2), __print_hex_str(REC->b + 3, 2)`:                  "02 00 507f",
	`"%s %u", __print_array(REC->b, 2, 2), __get_dynamic_array_len(name)`:              "{0x2,0x5000} 4",
	`"%s", __print_hex_dump("", 2, 16, 1, REC->b, 2, false)`:                           "\n00000000: 02 00\n",
	`"%*pbl %s", 40, REC->b, __get_bitmask(name)`:                                      "1,28,30,32-38 00746163",
	`"%pS %ps %pS %p %pe %s", 0x11b, 0x11b, 0x200, NULL, -2L, 0x1000`:                  "vm_area_free+0x1b vm_area_free 0x200 (nil) -ENOENT rcu_preempt",
	`"%pI4 %pi4 %pISpc %pI6c", &REC->b[4], REC->b, REC->b, REC->b`:                     "127.0.0.1 002.000.000.080 127.0.0.1:80 200:50:7f00:1::ab",
	`"%pM %pU %3phC", REC->b, REC->b, REC->b`:                                          "02:00:00:50:7f:00 02000050-7f00-0001-0000-0000000000ab 02:00:00",
	`"%ph", REC->b`: "02",

	`"%d", jiffies_to_msecs(REC->n)`: testFallback,
	`"%d", REC->n == ENUM`:           testFallback,
	`"%d", 1 / (REC->n + 2)`:         testFallback,
	`"%d", REC->b[16]`:               testFallback,
	`"%s", __print_hex(REC->b, 17)`:  testFallback,
	`"%2000000000d", 1`:              testFallback,
	`"%d"`:                           testFallback,
}

func TestPrintsAsCDoesOrFallsBack(t *testing.T) {
	for printFmt, want := range printCases {
		if got := printed(t, printFmt); got != want {
			t.Errorf("%s: got %q, want %q", printFmt, got, want)
		}
	}
}

func TestPrintsAtTheKernelsWordSizeAndByteOrder(t *testing.T) {
	format := testFormat(t, Data{ByteOrder: header.BigEndian, LongSize: 4}, `"%lx %x", (long)REC->n, *(u16 *)REC->b`)
	if got := string(format.AppendPrinted(nil, testSample(binary.BigEndian), nil)); got != "fffffffe 200" {
		t.Errorf("got %q", got)
	}
}

func TestDeepExpressionsFallBack(t *testing.T) {
	for _, level := range []string{"(", "!", "REC->n+", "1?1:", "({", "(typeof"} {
		if got := printed(t, `"%d", `+strings.Repeat(level, 10*maxDepth)+"1"); got != testFallback {
			t.Errorf("%s: got %q", level, got)
		}
	}
}

func checkKeepsPrefix(t *testing.T, printFmt string, raw []byte) {
	got := testFormat(t, Data{}, printFmt).AppendPrinted([]byte("prefix"), raw, oneSymbol{})
	if !strings.HasPrefix(string(got), "prefix") || len(got) > 2*maxOutput {
		t.Errorf("%s: got %d bytes: %.40q", printFmt, len(got), got)
	}
}

func TestMutatedFormatsAndSamplesPrint(t *testing.T) {
	for printFmt := range printCases {
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			mutated := []byte(printFmt)
			mutated[random.IntN(len(mutated))] = printFmt[random.IntN(len(printFmt))]
			raw := testSample(binary.LittleEndian)
			raw[random.IntN(len(raw))] = byte(random.Uint32())
			checkKeepsPrefix(t, string(mutated), raw[:len(raw)-random.IntN(2)*random.IntN(len(raw))])
		}
	}
}

func FuzzAppendPrinted(f *testing.F) {
	for printFmt := range printCases {
		f.Add(printFmt, testSample(binary.LittleEndian))
	}
	f.Fuzz(checkKeepsPrefix)
}
