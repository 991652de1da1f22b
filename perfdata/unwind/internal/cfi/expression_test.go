package cfi_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

// A frame has a few registers, and memory from 0x7000 to 0x8000 in which a load yields its address plus its size.
type frame map[int]uint64

func (f frame) Register(number int) (uint64, bool) {
	v, ok := f[number]
	return v, ok
}

func (frame) Load(addr uint64, size int) (uint64, bool) {
	return addr + uint64(size), addr>>12 == 7
}

var registers = frame{6: 0x7800, 7: 0x7000, 16: 0x102b}

func TestExpressionValues(t *testing.T) {
	const plt = "7708 8000 3f 1a 3b 2a 33 24 22"
	for expr, want := range map[string]int64{
		plt:                0x7010, // 11 bytes into an entry, after its push
		"77a001 06":        0x70a8, // glibc's signal trampoline
		"7678 06":          0x7800, // gcc's realigned frame
		"":                 100,
		"2305 96":          105,
		"56 9007 1c":       0x800,
		"920704 9402":      0x7006,
		"08ff 09ff 22":     254,
		"0affff 0bffff22":  65534,
		"0dfeffffff":       -2,
		"108001 117f 1e":   -128,
		"09f9 32 1b":       -3,
		"37 33 1d":         1,
		"09f9 19":          7,
		"37 1f 20":         6,
		"35 33 21 31 27":   6,
		"09f8 31 26":       -4,
		"09f8 083f 25":     1,
		"31 32 16 1c":      1,
		"31 32 33 17":      2,
		"31 32 33 17 13":   1,
		"31 32 33 171313":  3,
		"31 32 14":         1,
		"31 32 1502":       100,
		"09ff 30 2d":       1,
		"09ff 30 2b":       0,
		"31 31 2c":         1,
		"31 31 29 30 2e":   1,
		"2f0100 31":        100,
		"33 311c12 28faff": 0, // counts down
	} {
		if got, err := cfi.Eval(unhex(expr), cfi.Target{}, registers, 100); err != nil || int64(got) != want {
			t.Errorf("%s: got %#x, want %#x; %v", expr, got, want, err)
		}
	}

	code := unhex(plt)
	if n := testing.AllocsPerRun(5, func() { must(cfi.Eval(code, cfi.Target{}, registers, 1)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestExpressionsFollowTheTargetsWords(t *testing.T) {
	for expr, want := range map[string]uint64{
		"30 31 1c":        math.MaxUint32,
		"0cffffffff 302d": 1,
		"0a7000 06":       0x7004,
	} {
		if got, err := cfi.Eval(unhex(expr), cfi.Target{Is32: true, BigEndian: true}, registers); err != nil || got != want {
			t.Errorf("%s: got %#x, want %#x; %v", expr, got, want, err)
		}
	}
}

func TestBadExpressionsSayWhy(t *testing.T) {
	for expr, want := range map[string]error{
		"":                        cfi.ErrDamaged,
		"31 22":                   cfi.ErrDamaged,
		"31 31 17":                cfi.ErrDamaged,
		"31 30 1b":                cfi.ErrDamaged,
		"31 2f0001":               cfi.ErrDamaged,
		"0c01":                    cfi.ErrDamaged,
		"2ffdff":                  cfi.ErrUnsupported,
		strings.Repeat("30", 100): cfi.ErrUnsupported,
		"9c":                      cfi.ErrUnsupported,
		"7700 9403":               cfi.ErrUnsupported,
		"7100":                    cfi.ErrRegister,
		"30 06":                   cfi.ErrMemory,
	} {
		if _, err := cfi.Eval(unhex(expr), cfi.Target{}, registers); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", expr, err, want)
		}
	}
}

func TestSimpleExpressionsAreRecognized(t *testing.T) {
	for expr, want := range map[string]cfi.Simple{
		"\x77\x08":     {Reg: 7, Offset: 8},
		"\x76\x78\x06": {Reg: 6, Offset: -8, Loads: true},
		"\x8f\x40":     {Reg: 31, Offset: -64},
	} {
		if got, ok := cfi.ParseSimple([]byte(expr)); !ok || got != want {
			t.Errorf("%x: got %+v, %v, want %+v", expr, got, ok, want)
		}
	}

	for _, expr := range []string{"", "\x77", "\x77\xa0\x01", "\x77\x08\x22", "\x77\x08\x06\x06", "\x90\x07"} {
		if _, ok := cfi.ParseSimple([]byte(expr)); ok {
			t.Errorf("%x passes for simple", expr)
		}
	}
}
