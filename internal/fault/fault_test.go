package fault

import (
	"io"
	"testing"
)

// Package perfdata tests a real fault, in a file that shrinks.
func TestGuardHidesNeitherErrorsNorOtherPanics(t *testing.T) {
	if err := Guard(func() error { return io.EOF }); err != io.EOF { //nolint:errorlint // it must not be wrapped
		t.Errorf("got %v", err)
	}
	defer func() {
		if recover() == nil {
			t.Error("a nil dereference was taken for a file that shrank")
		}
	}()
	var p *error
	_ = Guard(func() error { return *p })
}
