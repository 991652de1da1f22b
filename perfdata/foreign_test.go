package perfdata_test

import (
	"path/filepath"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
)

func TestRecordingsOfOtherArchitecturesObeyTheRoundTripLaws(t *testing.T) {
	paths, err := filepath.Glob(testenv.Own(t, "foreign/*/*.data"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recordings: %v", err)
	}

	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			wantSameCopy(t, path)

			f := open(t, path)
			for _, err := range checkRecords(t, f.Records(perfdata.FileOrder)) {
				t.Error(err)
			}
			for _, err := range checkFeatures(t, f.Meta()) {
				t.Error(err)
			}
			checkOrders(t, f)
		})
	}
}
