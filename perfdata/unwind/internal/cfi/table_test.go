package cfi_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

func unhex(text string) []byte { return must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))) }

func word(n int) []byte { return []byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)} }

// ehFrame builds a little-endian section at 0x2000 from what follows the id in a CIE and in its FDEs.
func ehFrame(target cfi.Target, cie string, fdes ...string) *cfi.Table {
	data := slices.Concat(word(4+len(unhex(cie))), word(0), unhex(cie))
	for _, fde := range fdes {
		data = slices.Concat(data, word(4+len(unhex(fde))), word(len(data)+4), unhex(fde))
	}
	return cfi.NewEHFrame(cfi.Section{Data: data, Addr: 0x2000}, cfi.Section{}, target)
}

const (
	// plainCIE has "zR" with 16-bit addresses, the factors 1 and -8, the CFA at r7+8, and r16 below it.
	plainCIE = "01 7a5200 01 78 10 01 02 0c0708 9001"

	// plainFDE covers 0x1000 to 0x1100.
	plainFDE = "0010 0001 00"
)

// describe returns the CFA and the registers 3 and 16 at an address, or the cause of the error.
func describe(table *cfi.Table, pc uint64) string {
	var row cfi.Row
	var located *cfi.Error
	err := table.Row(pc, &row)
	switch {
	case errors.As(err, &located):
		return located.Err.Error()
	case err != nil:
		return err.Error()
	}
	return fmt.Sprint(cfaCell(row.CFA), " ", cell(row.Regs[3]), " ", cell(row.Regs[16]))
}

const initialRow = "r7+8 u c-8"

var (
	damaged     = cfi.ErrDamaged.Error()
	unsupported = cfi.ErrUnsupported.Error()
	notCovered  = cfi.ErrNotCovered.Error()
)

func TestInstructionsThatCompilersRarelyWrite(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"set_loc":                  {"011010 0e10 011110 0e18", "r7+16 u c-8"},
		"advances":                 {"030800 0404000000 1d0400000000000000 0e10 0201 0e18", "r7+16 u c-8"},
		"extended offsets":         {"050302 11107e", "r7+8 c-16 c+16"},
		"negative offset":          {"2f0302", "r7+8 c+16 c-8"},
		"values":                   {"140302 15107e", "r7+8 v-16 v+16"},
		"same and undefined":       {"0803 0710", "r7+8 s u"},
		"register and expression":  {"090305 16100130", "r7+8 r5 vexp"},
		"restore":                  {"8302 9005 c3 0610", initialRow},
		"factored CFA":             {"12067e 137d", "r6+24 u c-8"},
		"args_size":                {"2e0e 00", initialRow},
		"nested states":            {"0e10 0a 8302 0e18 0a 0e20 0b 0b", "r7+16 u c-8"},
		"back from an expression":  {"0e10 0f0130 0d06", "r6+16 u c-8"},
		"window_save":              {"2d", "r7+8 u c+0"},
		"a high register":          {"05ff0102 06ff01", initialRow},
		"return in a high one":     {"0910ff01", unsupported},
		"CFA in a high one":        {"0dff01", unsupported},
		"unknown instruction":      {"3f", unsupported},
		"too many states":          {strings.Repeat("0a", 100), unsupported},
		"too many instructions":    {strings.Repeat("00", 1<<20+1), unsupported},
		"no state":                 {"0b", damaged},
		"backwards":                {"010001", damaged},
		"cut operand":              {"0c07", damaged},
		"expression past the end":  {"0fffffffff0f", damaged},
		"advance that wraps round": {"1dffffffffffffffff", damaged},
	} {
		if got := describe(ehFrame(cfi.Target{}, plainCIE, plainFDE+c.code), 0x1010); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEveryEncodingOfAnAddress(t *testing.T) {
	// Each FDE covers 0x1000 to 0x1010. Its first address is stored at 0x201e.
	for encoding, fde := range map[string]string{
		"00": "0010000000000000 1000000000000000",
		"01": "8020 10",
		"02": "0010 1000",
		"03": "00100000 10000000",
		"04": "0010000000000000 1000000000000000",
		"18": "e2efffffffffffff 1000000000000000",
		"19": "e25f 10",
		"1a": "e2ef 1000",
		"1b": "e2efffff 10000000",
		"1c": "e2efffffffffffff 1000000000000000",
		"22": "0008 1000",
		"3a": "00e0 1000",
		"50": "ffff 0010000000000000 1000000000000000",
	} {
		table := ehFrame(cfi.Target{Text: 0x800, Data: 0x3000}, "01 7a5200 01 78 10 01"+encoding+"0c0708 9001", fde+"00")
		for pc, want := range map[uint64]string{0xfff: notCovered, 0x1000: initialRow, 0x100f: initialRow, 0x1010: notCovered} {
			if got := describe(table, pc); got != want {
				t.Errorf("encoding %s at %#x: got %s, want %s", encoding, pc, got, want)
			}
		}
	}
}

func TestAugmentations(t *testing.T) {
	// "zPLRSBG", with an indirect personality routine, and a pointer in the FDE's block.
	table := ehFrame(cfi.Target{}, "01 7a504c5253424700 01 78 10 07 9b11223344 1b 02 0c0708", "0010 0001 04 0e0e0e0e 0e10")
	var row cfi.Row
	if err := table.Row(0x1000, &row); err != nil || !row.Signal || row.CFA.Offset != 16 {
		t.Errorf("signal %v, CFA %+v, error %v", row.Signal, row.CFA, err)
	}

	for name, cie := range map[string]string{
		"letter":       "01 7a585200 01 78 10 01 02",
		"version":      "02 7a5200 01 78 10 01 02",
		"indirect":     "01 7a5200 01 78 10 01 82",
		"unknown base": "01 7a5200 01 78 10 01 32",
	} {
		if got := describe(ehFrame(cfi.Target{}, cie, plainFDE), 0x1000); got != unsupported {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestArm64SignsTheReturnAddress(t *testing.T) {
	table := ehFrame(cfi.Target{Arm64: true}, plainCIE, plainFDE+"41 2d 41 0a 2d 41 0b 41 16220130 41 16220131")
	var row cfi.Row
	for i, want := range []bool{false, true, false, true, false, true} {
		if err := table.Row(0x1000+uint64(i), &row); err != nil || row.Signed != want {
			t.Errorf("instruction %d: signed is %v, error %v", i, row.Signed, err)
		}
	}
}

func TestDroppedCodeClaimsNoAddress(t *testing.T) {
	const cie = "01 7a5200 01 78 10 01 0b 0c0708 9001"
	table := ehFrame(cfi.Target{Text: 0x800}, cie,
		"00000000 00400000 00", "40000000 00400000 00", "ffffffff 00400000 00",
		"00100000 10000000 00", "00100000 00000000 00")
	for pc, want := range map[uint64]string{0: notCovered, 0x900: notCovered, 0x1000: initialRow, 0x1010: notCovered} {
		if got := describe(table, pc); got != want {
			t.Errorf("%#x: got %s, want %s", pc, got, want)
		}
	}
}

func TestDamagedEntryCostsOnlyItsOwnRows(t *testing.T) {
	table := ehFrame(cfi.Target{}, plainCIE, "00", plainFDE)
	if got := describe(table, 0x1000); got != initialRow {
		t.Errorf("the whole entry: %s", got)
	}

	const want = ".eh_frame: offset 0x1e: damaged call frame information: truncated data"
	if err := table.Row(0x3000, new(cfi.Row)); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestDamagedHeaderCostsNoRows(t *testing.T) {
	const path = "testdata/amd64.so"
	b := load(path)
	if addr, err := cfi.FrameAddress(b.hdr, b.target); addr != b.frame.Addr {
		t.Errorf("the header points to %#x, want %#x; %v", addr, b.frame.Addr, err)
	}

	rows := storedRows(path)
	whole := b.hdr.Data
	for i := range whole {
		for _, flip := range []byte{0x01, 0x04, 0x80, 0xff} {
			b.hdr.Data = slices.Clone(whole)
			b.hdr.Data[i] ^= flip
			expectRows(t, b, rows)
		}
		b.hdr.Data = whole[:i]
		expectRows(t, b, rows)
	}
}

func TestRowAllocatesNothing(t *testing.T) {
	b := load("testdata/amd64.so")
	table := cfi.NewEHFrame(b.frame, b.hdr, b.target)
	rows := storedRows("testdata/amd64.so")
	var row cfi.Row
	allocations := testing.AllocsPerRun(5, func() {
		for _, r := range rows {
			must(0, table.Row(r.start, &row))
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
