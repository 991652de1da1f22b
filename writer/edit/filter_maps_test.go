package edit_test

import (
	"fmt"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer/edit"
)

func TestFilterKeepsTheVDSOOfA32BitProcess(t *testing.T) {
	meta := clockEvent(0, 0)
	if err := meta.Features.Put(&features.Arch{Name: "x86_64"}); err != nil {
		t.Fatal(err)
	}
	path := fixture(t, meta, userMap("/app", 0x1000), userMap("[vdso]", 0xf7f00000),
		&records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, Time: 9, IP: 0xf7f00010})
	equal(t, []string{"[vdso32]"}, sampledFiles(t, through(t, path, nil, edit.Filter{PIDs: []int32{7}})))
}

func TestFilterKeepsMapsThatFollowManySamples(t *testing.T) {
	const files = 5000 // more than the samples whose addresses are looked up

	var bodies []records.Body
	var want []string
	for i := range uint64(files) {
		name := fmt.Sprint("/lib", i)
		mapping := userMap(name, (i+1)<<12)
		mapping.SampleID.Time = 2*i + 1
		sample := &records.Sample{Misc: records.ModeUser, PID: 7, TID: 7, Time: 2*i + 2, IP: (i/2 + 1) << 12}
		bodies = append(bodies, mapping, sample)
		want = append(want, fmt.Sprint("/lib", i/2))
	}
	path := fixture(t, clockEvent(0, 0), bodies...)
	equal(t, want, sampledFiles(t, through(t, path, nil, edit.Filter{PIDs: []int32{7}})))
}
