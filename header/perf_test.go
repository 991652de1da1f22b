package header_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func TestAttrsMatchPerfEvlist(t *testing.T) {
	for _, name := range []string{"6.1-regs", "6.12-dwarf", "6.12-switch", "6.12-overwrite", "7.3-memory", "7.3-defer", "built-big-endian-branch"} {
		path := testenv.Own(t, name+".data")
		lines := strings.Split(testenv.Output(t, testenv.Perf(t, "7.3", "evlist", "-f", "-v", "-i", path)), "\n")
		file, err := perfdata.Open(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for i, e := range file.Meta().Events {
			a := e.Attr
			want := []string{
				fmt.Sprint("size: ", a.Size), fmt.Sprint("sample_freq }: ", a.SamplePeriod), fmt.Sprint("read_format: ", a.ReadFormat),
				fmt.Sprint("branch_sample_type: ", a.BranchSampleType), fmt.Sprintf("sample_regs_user: %#x", a.SampleRegsUser),
				fmt.Sprintf("sample_regs_intr: %#x", a.SampleRegsIntr), fmt.Sprint("sample_stack_user: ", a.SampleStackUser),
			}
			for flag := range strings.SplitSeq(a.Flags.String(), "|") {
				want = append(want, flag+": 1")
			}
			for _, field := range want {
				// perf leaves out fields that are zero.
				key, value, _ := strings.Cut(field, ": ")
				if zero := value == "" || value == "0" || value == "0x0"; zero && strings.Contains(lines[i], " "+key+":") ||
					!zero && !strings.Contains(lines[i]+",", " "+field+",") {
					t.Errorf("%s: we have %q, perf prints %s", name, field, lines[i])
				}
			}
		}
	}
}
