package perfscript_test

import (
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

func TestTraceFieldEqualsPerfs(t *testing.T) {
	const fields = "trace:event,trace"
	for _, name := range []string{"6.1-tracepoint.data", "6.12-tracepoint.data", "7.3-tracepoint.data"} {
		t.Run(name, func(t *testing.T) {
			path := testenv.Own(t, name)
			want := testenv.Output(t, testenv.Perf(t, "7.3", "script", "-f", "-i", path, "-F", fields))

			file, err := perfdata.Open(path, nil)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = file.Close() })
			s := session.New(file, nil)
			t.Cleanup(func() { _ = s.Close() })

			var got strings.Builder
			if err := perfscript.Write(&got, s, &perfscript.Options{Fields: []string{fields}}); err != nil {
				t.Fatal(err)
			}
			if got.String() != want {
				t.Errorf("got:\n%.2000s\nperf:\n%.2000s", got.String(), want)
			}
		})
	}
}
