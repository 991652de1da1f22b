package tracefmt_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// longsFormat has an array of long, whose element size nothing in the format states.
const longsFormat = `name: longs
ID: 9
format:
	field:unsigned short common_type;	offset:0;	size:2;	signed:0;

	field:__data_loc unsigned long[] v;	offset:8;	size:4;	signed:0;

print fmt: "v=%s", __print_array(__get_dynamic_array(v), 2, sizeof(long))
`

var (
	longsSystem = []tracefmt.System{{Name: "test", Formats: []string{longsFormat}}}
	longsRaw    = w.Bytes(header.LittleEndian, 9, w.U32(16<<16|12), 1, 2)
)

func kernelPage(commitSize string) string {
	return "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n" +
		"\tfield: local_t commit;\toffset:8;\tsize:" + commitSize + ";\tsigned:1;\n" +
		"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n" +
		"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n"
}

func TestLongHasTheSizeOfTheKernels(t *testing.T) {
	for name, c := range map[string]struct {
		data   tracefmt.Data
		want   string
		inPerf string
	}{
		"32-bit perf on a 64-bit kernel": {tracefmt.Data{LongSize: 4, HeaderPage: kernelPage("8")}, "[1,2]", "v={0x1,0x2}"},
		"32-bit kernel":                  {tracefmt.Data{LongSize: 4, HeaderPage: kernelPage("4")}, "[1,0,2,0]", "v={0x1,0x0}"},
		"default page of 32 bits":        {tracefmt.Data{LongSize: 4}, "[1,0,2,0]", "v={0x1,0x0}"},
		"nothing but defaults":           {tracefmt.Data{}, "[1,2]", "v={0x1,0x2}"},
		"page without a commit field":    {tracefmt.Data{LongSize: 4, HeaderPage: "page"}, "[1,0,2,0]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.data.Systems = longsSystem
			blob, err := c.data.Append(nil)
			if err != nil {
				t.Fatal(err)
			}
			d, err := tracefmt.Parse(blob)
			if err != nil {
				t.Fatal(err)
			}
			if v, err := d.Format(9).Field("v").Value(longsRaw); err != nil || v.String() != c.want {
				t.Errorf("got %v, %v; want %s", v, err, c.want)
			}

			if c.inPerf != "" {
				t.Run("as in perf", func(t *testing.T) {
					if got := perfScript(t, "7.3", blob); !strings.Contains(got, c.inPerf) {
						t.Errorf("perf prints %q, want %s", got, c.inPerf)
					}
				})
			}
		})
	}
}

func TestEveryPerfReadsDataBuiltFromFormatsAlone(t *testing.T) {
	built := &tracefmt.Data{Systems: longsSystem}
	blob, err := built.Append(nil)
	if err != nil || built.HeaderPage != "" {
		t.Fatalf("Append: %v; it left the header page %q", err, built.HeaderPage)
	}
	d, err := tracefmt.Parse(blob)
	if err != nil || d.Version != "0.6" || d.LongSize != 8 || d.PageSize != 4096 || !strings.Contains(d.HeaderPage, "commit") {
		t.Errorf("read back as %+v, %v", d, err)
	}

	for _, version := range []string{"6.1", "6.12", "7.3"} {
		t.Run(version, func(t *testing.T) {
			if got := perfScript(t, version, blob); !strings.Contains(got, "test:longs") {
				t.Errorf("perf prints %q", got)
			}
		})
	}
}

func TestParsedDataGetsNoDefaults(t *testing.T) {
	for name, end := range map[string]w.L{"with command lines": {0}, "without, as from simpleperf": nil} {
		blob := w.Bytes(header.LittleEndian, "\x17\x08\x44tracing0.6\x00", w.U8(0), w.U8(0), w.U32(0),
			"header_page\x00", 0, "header_event\x00", 0, w.Zeros(16), end)
		d, err := tracefmt.Parse(blob)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := d.Append(nil); err != nil || !bytes.Equal(got, blob) {
			t.Errorf("%s: Append = %q, %v; want %q", name, got, err, blob)
		}
	}
}

// perfScript returns what perf prints for a recording of the tracing data and one sample of longsRaw.
func perfScript(t *testing.T, version string, blob []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "perf.data")
	cmd := testenv.Perf(t, version, "script", "-i", path, "-F", "event,trace")

	fields := header.SampleIP | header.SampleTID | header.SampleTime | header.SampleCPU | header.SampleRaw
	attr := header.Attr{Type: header.TypeTracepoint, Config: 9, SamplePeriod: 1, SampleType: fields}
	meta := perfdata.Meta{Events: []header.Event{{Name: "test:longs", Attr: attr}}}
	for _, f := range []features.Feature{&features.TracingData{Data: blob}, &features.NrCPUs{Available: 1, Online: 1}} {
		if err := meta.Features.Put(f); err != nil {
			t.Fatal(err)
		}
	}

	file, err := writer.Marshal(meta, nil, &records.Sample{PID: 7, TID: 7, Time: 1, Raw: longsRaw})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return testenv.Output(t, cmd)
}
