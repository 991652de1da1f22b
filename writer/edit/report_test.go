package edit

import (
	"io"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/generate"
	"github.com/goperfdata/go-perfdata/records"
)

// A leakyStep loses samples without counting them.
type leakyStep struct{}

func (leakyStep) plan(*job) ([]stage, error) {
	return []stage{stageFunc(func(rec *records.Record, next emit) error {
		if rec.Type() == records.TypeSample {
			return nil
		}
		return next(rec)
	})}, nil
}

func TestALostRecordIsAnError(t *testing.T) {
	_, err := Copy(generate.New(1).Open(t, nil), Output{Writer: io.Discard}, nil, leakyStep{})
	if err == nil || !strings.Contains(err.Error(), "unaccounted for") {
		t.Errorf("got %v", err)
	}
}
