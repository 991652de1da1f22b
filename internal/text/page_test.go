package text_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/text"
)

func TestRowsWrapAtSpacesAndAreEscaped(t *testing.T) {
	word := strings.Repeat("w", 40)

	var page text.Page
	page.Row("short", "a\x1bb")
	page.Row("empty", "")
	page.Row("wrapped", word+" "+word+" "+word)
	page.Row("one word", word+word+word)

	want := "short         a\\x1bb\n" +
		"wrapped       " + word + " " + word + "\n" +
		"              " + word + "\n" +
		"one word      " + word + word + word + "\n"
	if got := page.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestByteSizeTakesTheLargestUnit(t *testing.T) {
	for n, want := range map[uint64]string{
		1023:    "1023 bytes",
		1024:    "1.0 KiB",
		3 << 19: "1.5 MiB",
		1 << 30: "1.0 GiB",
		1 << 50: "1024.0 TiB",
	} {
		if got := text.ByteSize(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}
