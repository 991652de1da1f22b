package wire_test

import (
	"encoding/json"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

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
