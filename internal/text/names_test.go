package text_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/text"
)

func TestRepeatedNamesAreNumbered(t *testing.T) {
	for names, want := range map[string]string{
		"a b":         "a b",
		"a b a b a":   "a b a#2 b#2 a#3",
		"a a a#2":     "a a#3 a#2",
		"a#2 a#2 a a": "a#2 a#2#2 a a#3",
	} {
		if got := strings.Join(text.UniqueNames(strings.Fields(names)), " "); got != want {
			t.Errorf("%s became %s, want %s", names, got, want)
		}
	}
}
