package session_test

import (
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func TestAReaderInAnotherOrderIsRefused(t *testing.T) {
	f, err := perfdata.Open(testenv.Own(t, "6.1-zstd.data"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if s := session.FromReader(f.Records(perfdata.Stored), nil); s.Next() || s.Err() == nil {
		t.Error("the compressed samples are missed without an error")
	}
}
