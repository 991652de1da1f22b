package export_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// An ibsMachine is the PMU and the processor of a built recording.
type ibsMachine struct {
	pmu, cpuID string
	zen4       bool
}

func (m ibsMachine) write(t *testing.T, extra header.SampleType, samples ...records.Body) string {
	t.Helper()
	const pmuType = 11
	attr := header.Attr{Type: pmuType, SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID | header.SampleRaw | extra}
	meta := perfdata.Meta{Events: []header.Event{{Name: "sampled", Attr: attr}}}
	check(t, meta.Features.Put(&features.Arch{Name: "x86_64"}))
	check(t, meta.Features.Put(&features.CPUID{CPUID: m.cpuID}))
	check(t, meta.Features.Put(&features.PMUMappings{PMUs: []features.PMUMapping{{Type: pmuType, Name: m.pmu}}}))
	if m.zen4 {
		caps := []features.Capability{{Name: "zen4_ibs_extensions", Value: "1"}}
		check(t, meta.Features.Put(&features.PMUCaps{PMUs: []features.PMUCapabilities{{Name: "ibs_op", Caps: caps}}}))
	}

	data, err := writer.Marshal(meta, nil, samples...)
	check(t, err)
	path := filepath.Join(t.TempDir(), "perf.data")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func ibsSample(registers ...uint64) *records.Sample {
	raw := binary.LittleEndian.AppendUint32(nil, 0x3ff)
	for _, r := range registers {
		raw = binary.LittleEndian.AppendUint64(raw, r)
	}
	return &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, IP: 0x1000, Raw: raw}
}

func ibsJSON(t *testing.T, path string) (lines, warnings string) {
	t.Helper()
	var out strings.Builder
	s, opts := open(t, path, export.Options{})
	check(t, export.JSON(&out, s, opts))
	return out.String(), strings.Join(s.Warnings(), "\n")
}

func TestIBSSuppliesWhatTheKernelDidNot(t *testing.T) {
	machine := ibsMachine{pmu: "ibs_op", cpuID: "AuthenticAMD,25,1,1"}
	load := ibsSample(0x61000, 0x1000, 0x90005, 3, 0x30_0016_0081, 0x2000, 0x3000, 0)
	blanked := &records.Sample{Raw: make([]byte, len(load.Raw))}

	path := machine.write(t, 0, load, ibsSample(0x61000), blanked)
	lines, warnings := ibsJSON(t, path)
	contains(t, lines, `"dc_miss_lat":48`, `"addr":"0x2000","phys_addr":"0x3000","weight":48`, `"lvl":"HIT|LOC_RAM"`)
	equal(t, "samples without values", strings.Count(lines, `"fields":{}`), 2)
	contains(t, warnings, "1 IBS samples")
	contains(t, textOf(t, path), " addr=0x2000 ", " tag_to_ret_ctr=9 ")

	lines, _ = ibsJSON(t, ibsMachine{pmu: "other"}.write(t, 0, load))
	contains(t, lines, `"fields":{}}`)

	load.Addr = 0x5000
	load.Weight = 7
	lines, _ = ibsJSON(t, machine.write(t, header.SampleAddr|header.SampleWeight, load))
	contains(t, lines, `"addr":"0x5000","phys_addr":"0x3000","weight":7`)
}

var (
	ibsNumber  = regexp.MustCompile(` ([A-Z]\w+) +(\d+)([KMG]B)?`)
	ibsAddress = regexp.MustCompile(`(?m)^Ibs(\w+):\t(\w+)`)
	ibsLine    = regexp.MustCompile(`(?m)^(ic_)?ibs_.*`)
)

// perfIBSValues returns what perf printed for a sample, by names in lower case.
func perfIBSValues(t *testing.T, dump string) map[string]string {
	values := map[string]string{}
	for _, m := range ibsNumber.FindAllStringSubmatch(strings.Join(ibsLine.FindAllString(dump, -1), "\n"), -1) {
		n, err := strconv.ParseUint(m[2], 10, 64)
		check(t, err)
		n <<= map[string]int{"KB": 10, "MB": 20, "GB": 30}[m[3]]
		values[strings.TrimPrefix(strings.ToLower(m[1]), "ibs")] = fmt.Sprint(n)
	}
	for _, m := range ibsAddress.FindAllStringSubmatch(dump, -1) {
		values[strings.ToLower(m[1])] = `"0x` + strings.TrimLeft(m[2], "0") + `"`
	}

	// Each sample that decodes has these set.
	delete(values, "en")
	delete(values, "val")
	return values
}

func TestIBSFieldsEqualPerfs(t *testing.T) {
	const samples = 100
	random := rand.New(rand.NewPCG(1, 2))
	var bodies []records.Body
	for range samples {
		registers := make([]uint64, 8)
		for i := range registers {
			registers[i] = random.Uint64()
		}
		registers[0] |= 3<<48 | 3<<17 // enabled and valid, as a fetch and as an operation
		bodies = append(bodies, ibsSample(registers...))
	}

	for _, pmu := range []string{"ibs_op", "ibs_fetch"} {
		for _, machine := range []ibsMachine{
			{pmu: pmu, cpuID: "AuthenticAMD,23,49,0"},
			{pmu: pmu, cpuID: "AuthenticAMD,25,1,1"},
			{pmu: pmu, cpuID: "AuthenticAMD,25,17,1", zen4: true},
			{pmu: pmu, cpuID: "AuthenticAMD,26,80,0", zen4: true},
		} {
			path := machine.write(t, 0, bodies...)
			dump := testenv.Output(t, testenv.Perf(t, "7.3", "report", "-D", "-i", path))
			dumps := strings.Split(dump, pmu+"_ctl:")[1:]
			out, _ := ibsJSON(t, path)
			lines := strings.Split(strings.TrimSpace(out), "\n")
			if len(dumps) != samples || len(lines) != samples {
				t.Fatalf("%v: perf has %d samples, and we have %d", machine, len(dumps), len(lines))
			}

			for i, line := range lines {
				var sample struct{ Fields map[string]json.RawMessage }
				check(t, json.Unmarshal([]byte(line), &sample))
				got := map[string]string{}
				for name, value := range sample.Fields {
					got[strings.ReplaceAll(name, "_", "")] = string(value)
				}

				want := perfIBSValues(t, "ibs_"+dumps[i])
				if _, named := want["datasrc"]; !named {
					delete(got, "datasrc") // perf leaves out 0 and the highest codes
				}
				equal(t, fmt.Sprint(machine, i), got, want)
				if t.Failed() {
					return
				}
			}
		}
	}
}
