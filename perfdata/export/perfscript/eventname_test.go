package perfscript_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The expected texts are from perf 7.3's script --header -F event.
func TestEventsOfAPipeHaveTheNamesThatPerfKnowsAtThatPoint(t *testing.T) {
	wanted := map[string][]string{
		// EVENT_DESC precedes the event, and there is no EVENT_UPDATE.
		"perf.data.piped-4.13": {"\nraw 0x533079:H: \n"},
		// EVENT_DESC names only the second event. EVENT_UPDATE names the first after the group is printed.
		"perf.data.piped.header_feautres_group_desc-6.8": {"\n# group: {cycles:uH,instructions:u}\n", "\n      cycles:u: \n"},
	}
	for name, lines := range wanted {
		t.Run(name, func(t *testing.T) {
			file, err := perfdata.Open(testenv.Public(t, "quipper/"+name), nil)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = file.Close() })
			s := session.New(file, nil)
			t.Cleanup(func() { _ = s.Close() })

			var text strings.Builder
			if err := perfscript.Write(&text, s, &perfscript.Options{Header: true, Fields: []string{"event"}}); err != nil {
				t.Fatal(err)
			}
			for _, line := range lines {
				if !strings.Contains(text.String(), line) {
					t.Errorf("the text lacks %q", line)
				}
			}
		})
	}
}
