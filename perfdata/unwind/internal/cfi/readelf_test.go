package cfi_test

import (
	"bytes"
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/unwind/internal/cfi"
)

var binaries = flag.String("binaries", "", "more ELF files to compare with readelf, with spaces between them")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A binary holds the call frame information of an ELF file.
type binary struct {
	frame, hdr, debug cfi.Section
	target            cfi.Target
}

func load(path string) binary {
	f := must(elf.NewFile(bytes.NewReader(must(os.ReadFile(path)))))
	section := func(name string) cfi.Section {
		s := f.Section(name)
		if s == nil {
			return cfi.Section{}
		}
		return cfi.Section{Data: must(s.Data()), Addr: s.Addr}
	}
	return binary{
		frame: section(".eh_frame"),
		hdr:   section(".eh_frame_hdr"),
		debug: section(".debug_frame"),
		target: cfi.Target{
			BigEndian: f.Data == elf.ELFDATA2MSB,
			Is32:      f.Class == elf.ELFCLASS32,
			Arm64:     f.Machine == elf.EM_AARCH64,
		},
	}
}

func storedBinaries() []string { return must(filepath.Glob("testdata/*.so")) }

// A listedRow is a row as readelf prints it.
type listedRow struct {
	debug      bool // it is in .debug_frame
	start, end uint64
	cells      map[string]string // by the heading of the column
}

// parseListing returns the rows of all FDEs. One without instructions has the row of its CIE.
func parseListing(text string) []listedRow {
	var rows []listedRow
	var headings []string
	var debug bool
	var cie string // the offset of the CIE that is being listed, if one is
	initial := map[string]map[string]string{}

	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2 || fields[1] == "ZERO" || fields[0] == "Section":
		case fields[0] == "Contents":
			debug = fields[3] == ".debug_frame"
		case fields[0] == "LOC":
			headings = fields
		case len(fields) > 3 && fields[3] == "CIE":
			cie = fields[0]
		case len(fields) > 3 && fields[3] == "FDE":
			cie = ""
			row := listedRow{debug: debug, cells: initial[strings.TrimPrefix(fields[4], "cie=")]}
			must(fmt.Sscanf(fields[5], "pc=%x..%x", &row.start, &row.end))
			rows = append(rows, row)
		default:
			cells := map[string]string{}
			for i := 1; i < len(headings); i++ {
				cells[headings[i]] = fields[i]
			}
			if cie != "" {
				initial[cie] = cells
				continue
			}

			last := &rows[len(rows)-1]
			next := listedRow{debug: debug, start: must(strconv.ParseUint(fields[0], 16, 64)), end: last.end, cells: cells}
			last.end = min(last.end, next.start)
			rows = append(rows, next)
		}
	}
	return slices.DeleteFunc(rows, func(r listedRow) bool { return r.start >= r.end })
}

// cell writes the rule of a register as readelf does.
func cell(rule cfi.Rule) string {
	switch rule.Kind {
	case cfi.SameValue:
		return "s"
	case cfi.Offset:
		return fmt.Sprintf("c%+d", rule.Offset)
	case cfi.ValOffset:
		return fmt.Sprintf("v%+d", rule.Offset)
	case cfi.Register:
		return fmt.Sprint("r", rule.Reg)
	case cfi.Expression:
		return "exp"
	case cfi.ValExpression:
		return "vexp"
	}
	return "u"
}

func cfaCell(rule cfi.Rule) string {
	if rule.Kind == cfi.ValExpression {
		return "exp"
	}
	return fmt.Sprintf("r%d%+d", rule.Reg, rule.Offset)
}

// expectRows checks the first and the last address of each row, with the header and without.
func expectRows(t *testing.T, b binary, rows []listedRow) {
	t.Helper()
	if len(rows) == 0 {
		t.Fatal("readelf lists no rows")
	}
	ehTables := []*cfi.Table{cfi.NewEHFrame(b.frame, b.hdr, b.target), cfi.NewEHFrame(b.frame, cfi.Section{}, b.target)}
	debugTables := []*cfi.Table{cfi.NewDebugFrame(b.debug.Data, b.target)}

	var got cfi.Row
	for _, want := range rows {
		tables := ehTables
		if want.debug {
			tables = debugTables
		}
		for _, table := range tables {
			for _, pc := range []uint64{want.start, want.end - 1} {
				if err := table.Row(pc, &got); err != nil {
					t.Fatalf("%#x: %v", pc, err)
				}
				if !want.equals(&got) {
					t.Fatalf("%#x: got %+v, want %+v", pc, got, want)
				}
			}
		}
	}
	t.Log(len(rows), "rows")
}

func (r listedRow) equals(got *cfi.Row) bool {
	for column, rule := range got.Regs {
		heading := "r" + strconv.Itoa(column)
		if column == got.ReturnColumn {
			heading = "ra"
		}
		want, listed := r.cells[heading]
		if (listed && cell(rule) != want) || (!listed && rule.Kind != cfi.Unspecified) {
			return false
		}
	}
	return got.Start == r.start && got.End == r.end && cfaCell(got.CFA) == r.cells["CFA"]
}

func storedRows(path string) []listedRow {
	return parseListing(string(must(os.ReadFile(strings.TrimSuffix(path, ".so") + ".txt"))))
}

func TestRowsEqualReadelfsOnEachArchitecture(t *testing.T) {
	for _, path := range storedBinaries() {
		t.Run(filepath.Base(path), func(t *testing.T) { expectRows(t, load(path), storedRows(path)) })
	}
}

func TestRowsOfLibcEqualReadelfs(t *testing.T) {
	readelf := testenv.Tool(t, "readelf")
	libc := testenv.Output(t, exec.Command(testenv.Tool(t, "gcc"), "-print-file-name=libc.so.6"))

	for _, path := range strings.Fields(libc + *binaries) {
		t.Run(path, func(t *testing.T) {
			// Without e_machine, readelf gives the numbers of registers in place of their names.
			const machineOffset = 18
			data := must(os.ReadFile(path))
			clear(data[machineOffset:][:2])
			plain := filepath.Join(t.TempDir(), "plain")
			must(0, os.WriteFile(plain, data, 0o600))

			listing := testenv.Output(t, exec.Command(readelf, "--debug-dump=frames-interp,no-follow-links", plain))
			expectRows(t, load(path), parseListing(listing))
		})
	}
}
