package text_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
	"github.com/goperfdata/go-perfdata/internal/text"
)

func TestMain(m *testing.M) { wiretest.Main(m) }

// Text from a recording must neither drive a terminal nor break out of its string.
func TestQuoteIsJSONWithoutControls(t *testing.T) {
	pieces := rapid.OneOf(rapid.StringN(1, 1, -1), rapid.SampledFrom([]string{`"`, `\`, "\xff", "\xe2\x80", "\x1b", "\u009b", "\u202e", "\x7f"}))
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		quoted := text.Quote(nil, s)
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || got != string([]rune(s)) {
			t.Fatalf("%q is quoted as %s, %v", s, quoted, err)
		}
		if strings.ContainsFunc(string(text.Escape(quoted, s)), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("%q keeps a control character", s)
		}
	})
}

func TestEscapeKeepsPrintableText(t *testing.T) {
	if got, want := string(text.Escape(nil, "é \x1b[0m\n\xff\u202e")), `é \x1b[0m\x0a\xff\xe2\x80\xae`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
