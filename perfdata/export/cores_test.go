package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

func eventWith(fields header.SampleType) []header.Event {
	fields |= header.SampleIP | header.SampleTID
	return []header.Event{{Name: "cycles", Attr: header.Attr{SampleType: fields, SamplePeriod: 1}}}
}

func userMap(address uint64, path string) *records.Mmap {
	return &records.Mmap{Misc: records.ModeUser, PID: 7, TID: 7, Addr: address, Len: 1 << 24, Filename: []byte(path)}
}

func TestOutputAndProblemsAreTheSameOnAnyNumberOfCores(t *testing.T) {
	const files, samplesEach = 40, 150

	// The files are first sampled in another order than that of their names or addresses.
	var bodies []records.Body
	var missing []string
	for i := range files {
		number := uint64(i * 17 % files)
		start := (number + 1) << 24
		missing = append(missing, fmt.Sprintf("/missing/lib%d.so", number))
		bodies = append(bodies, userMap(start, missing[i]))
		for j := range uint64(samplesEach) {
			bodies = append(bodies, &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: start + j})
		}
	}
	path := writeRecording(t, eventWith(0), bodies...)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range []string{"text", "json", "folded"} {
		var first []byte
		for _, cores := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(cores)
			var out bytes.Buffer
			s, opts := open(t, path, export.Options{})
			check(t, everyFormat[name](&out, s, opts))

			var listed []string
			for _, problem := range opts.Symbolizer.Problems() {
				listed = append(listed, problem.Name)
			}
			equal(t, name+"'s problems", listed, missing)

			if cores == 1 {
				first = out.Bytes()
			} else if !bytes.Equal(out.Bytes(), first) {
				t.Errorf("%s differs on %d cores", name, cores)
			}
		}
	}
}

func TestJSONHasBranchesAndTheDataSource(t *testing.T) {
	const load, hitL1 = 0x2, (0x2 | 0x8) << 5 // of perf_mem_data_src
	path := writeRecording(t, eventWith(header.SampleBranchStack|header.SampleDataSrc),
		userMap(0x1000000, "/bin/app"),
		&records.Ksymbol{Addr: 0xffffffffc0000000, Len: 64, KsymType: 1, Name: []byte("filter")},
		&records.Sample{
			Misc: records.ModeUser, PID: 7, TID: 7, IP: 0x1000010, DataSrc: load | hitL1,
			BranchStack: []records.Branch{
				{From: 0xffffffffc0000008, To: 0x1000010, Mispredicted: true, Cycles: 12, Type: 6},
				{From: 0x77, To: 0x88, Predicted: true, Priv: 1},
			},
		},
	)

	var out bytes.Buffer
	s, opts := open(t, path, export.Options{})
	check(t, export.JSON(&out, s, opts))
	equal(t, "valid", json.Valid(out.Bytes()), true)
	contains(t, out.String(),
		`"data_src":"0x142","data_src_names":{"op":"LOAD","lvl":"HIT|L1"}`,
		`"branch_stack":[{"from":"0xffffffffc0000008","from_symbol":"filter","from_dso":"filter",`+
			`"to":"0x1000010","to_symbol":"[unknown]","to_dso":"/bin/app",`+
			`"mispred":true,"predicted":false,"in_tx":false,"abort":false,"cycles":12,"type":"RET"},{"from":"0x77",`,
		`"predicted":true,"in_tx":false,"abort":false,"cycles":0,"type":"UNKNOWN","priv":1}]`,
	)
}

// inlinedSource is a program that prints where a call in an inlined function returns to.
const inlinedSource = `package main

import (
	"os"
	"runtime"
	"strconv"
)

//go:noinline
func report() {
	var pcs [1]uintptr
	runtime.Callers(2, pcs[:])
	os.Stdout.WriteString(strconv.Itoa(int(pcs[0])))
}

func step() { report() }

func main() { step() }
`

func TestInlinedCallsAreFramesThatFlameGraphToolsKeep(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("it relies on where Go's linker puts an amd64 program")
	}
	const loadAddress = 0x400000

	dir := t.TempDir()
	program := filepath.Join(dir, "app")
	check(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(inlinedSource), 0o600))
	run(t, dir, "go", "build", "-buildmode=exe", "-o", program, "main.go")

	var address uint64
	_, err := fmt.Sscan(run(t, dir, program), &address)
	check(t, err)

	// The address is taken as it is, so it must be one within the call.
	ip := address - 1
	path := writeRecording(t, eventWith(header.SampleCallchain), userMap(loadAddress, program),
		&records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: ip, Callchain: records.Callchain{ip}})

	var out strings.Builder
	printWithLines(t, &out, path)
	contains(t, out.String(), " (inlined)\n#\t", "main.go:16\n\t", " ("+program+")\n#\t", "main.go:18\n\n")

	// FlameScope is the strictest: a frame is an address, a name and a parenthesis that ends the line.
	var frames []string
	for _, match := range regexp.MustCompile(`(?m)^\s*[0-9a-f]+ (.+)\+0x\w+ \(\S*\)$`).FindAllStringSubmatch(out.String(), -1) {
		frames = append(frames, match[1])
	}
	equal(t, "frames", frames, []string{"main.step", "main.main"})
}

func printWithLines(t *testing.T, w io.Writer, path string) {
	f, err := perfdata.Open(path, nil)
	check(t, err)
	defer f.Close()

	s := session.New(f, nil)
	defer s.Close()
	names := symbolize.New(s, &symbolize.Options{Lines: true})
	defer names.Close()
	check(t, export.Text(w, s, &export.Options{Symbolizer: names}))
}
