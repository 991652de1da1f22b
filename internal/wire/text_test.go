package wire_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/internal/wire/wiretest"
)

func TestMain(m *testing.M) { wiretest.Main(m) }

// Text from a recording must neither drive a terminal nor break out of its string.
func TestQuoteIsJSONWithoutControls(t *testing.T) {
	pieces := rapid.OneOf(rapid.StringN(1, 1, -1), rapid.SampledFrom([]string{`"`, `\`, "\xff", "\xe2\x80", "\x1b", "\u009b", "\u202e", "\x7f"}))
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		quoted := wire.Quote(nil, s)
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || got != string([]rune(s)) {
			t.Fatalf("%q is quoted as %s, %v", s, quoted, err)
		}
		if strings.ContainsFunc(string(wire.Escape(quoted, s)), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("%q keeps a control character", s)
		}
	})
}

func TestEscapeKeepsPrintableText(t *testing.T) {
	if got, want := string(wire.Escape(nil, "é \x1b[0m\n\xff\u202e")), `é \x1b[0m\x0a\xff\xe2\x80\xae`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMembersAgreesWithEncodingJSON(t *testing.T) {
	for _, text := range []string{`{}`, `{ }`, `{"a":1}`, `{ "a:\"," : [ 1, {"b":"]}"} ] , "c":{},"d":"\\" }`} {
		var want map[string]json.RawMessage
		got := wire.Members([]byte(text))
		if err := json.Unmarshal([]byte(text), &want); err != nil || len(got) != len(want) {
			t.Fatalf("%s: %q, %v", text, got, err)
		}
		for _, m := range got {
			if string(m.Value) != string(want[m.Key]) {
				t.Errorf("%s: %s is %s", text, m.Key, m.Value)
			}
		}
	}
}
