package perfscript_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func TestKilledRecordingListsTheFilesOfItsSamples(t *testing.T) {
	file, err := perfdata.Open(testenv.Own(t, "6.12-killed.data"), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	s := session.New(file, nil)
	t.Cleanup(func() { _ = s.Close() })

	var list strings.Builder
	if err := perfscript.WriteBuildIDs(&list, s, false); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(list.String(), " /tmp/perfdata-corpus/workload\n") {
		t.Errorf("the list lacks the recorded program:\n%s", list.String())
	}
	if !errors.Is(s.Err(), header.ErrTruncated) {
		t.Errorf("the session's error is %v, want one that says it is truncated", s.Err())
	}
}
