package cfi_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

// checkTables checks that any bytes give a row that holds pc, or a typed error.
func checkTables(t *testing.T, b binary, pc uint64, row *cfi.Row) {
	for _, table := range []*cfi.Table{cfi.NewEHFrame(b.frame, b.hdr, b.target), cfi.NewDebugFrame(b.frame.Data, b.target)} {
		err := table.Row(pc, row)
		if err != nil {
			var located *cfi.Error
			if !errors.Is(err, cfi.ErrNotCovered) && !errors.As(err, &located) {
				t.Fatalf("untyped error %v", err)
			}
			continue
		}

		if pc < row.Start || pc >= row.End || row.ReturnColumn >= cfi.Columns || row.CFA.Reg >= cfi.Columns {
			t.Fatalf("%#x has the row %+v", pc, row)
		}
		checkExpression(t, row.CFA.Expr, b.target)
	}
}

func checkExpression(t *testing.T, expr []byte, target cfi.Target) {
	v, err := cfi.Eval(expr, target, registers, 1, 2, 3)
	causes := []error{nil, cfi.ErrDamaged, cfi.ErrUnsupported, cfi.ErrRegister, cfi.ErrMemory}
	if !slices.Contains(causes, err) || (target.Is32 && v > math.MaxUint32) {
		t.Fatalf("%x gives %#x, %v", expr, v, err)
	}
}

// loadSeed returns a binary whose frame is whichever section it has.
func loadSeed(path string) binary {
	b := load(path)
	if len(b.debug.Data) > 0 {
		b.frame = b.debug
	}
	return b
}

func FuzzTable(f *testing.F) {
	for _, path := range storedBinaries() {
		b := loadSeed(path)
		rows := storedRows(path)
		pc := rows[len(rows)-1].start
		f.Add(b.frame.Data, b.hdr.Data, b.frame.Addr, b.hdr.Addr, pc, b.target.BigEndian, b.target.Is32, b.target.Arm64)
	}
	f.Fuzz(func(t *testing.T, data, hdr []byte, addr, hdrAddr, pc uint64, bigEndian, is32, arm64 bool) {
		b := binary{
			frame:  cfi.Section{Data: data, Addr: addr},
			hdr:    cfi.Section{Data: hdr, Addr: hdrAddr},
			target: cfi.Target{BigEndian: bigEndian, Is32: is32, Arm64: arm64},
		}
		checkTables(t, b, pc, new(cfi.Row))
	})
}

func FuzzEval(f *testing.F) {
	for _, expr := range []string{"7708 8000 3f 1a 3b 2a 33 24 22", "77a001 06", "33 311c12 28faff"} {
		f.Add(unhex(expr), false, false)
	}
	f.Fuzz(func(t *testing.T, expr []byte, bigEndian, is32 bool) {
		checkExpression(t, expr, cfi.Target{BigEndian: bigEndian, Is32: is32})
	})
}

func TestMutatedTablesGiveARowOrAReason(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var row cfi.Row
	for _, path := range storedBinaries() {
		b := loadSeed(path)
		rows := storedRows(path)
		whole := b.frame.Data
		for range 3000 {
			b.frame.Data = slices.Clone(whole)
			for range 1 + random.IntN(4) {
				b.frame.Data[random.IntN(len(whole))] = byte(random.Uint32())
			}
			checkTables(t, b, rows[random.IntN(len(rows))].start, &row)
			checkExpression(t, b.frame.Data[random.IntN(len(whole)):], b.target)
		}
	}
}
