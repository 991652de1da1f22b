package textform_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

func TestReadValuesGetTheIDsOfTheirGroup(t *testing.T) {
	const attr = `"attr":{"sample_type":"IP|ID|READ","read_format":"ID|GROUP"}`
	const text = `{"perfdata":1}
{"event":"alone",` + attr + `%s}
{"event":"leader","group":1,` + attr + `%s}
{"event":"member","group":1,` + attr + `%s}
{"type":"SAMPLE","event":%d,"read":{"values":[%s]}}`

	for name, c := range map[string]struct {
		text string
		want []uint64
	}{
		"numbered":    {fmt.Sprintf(text, "", "", "", 1, `{"value":5},{"value":6}`), []uint64{2, 3}},
		"by a member": {fmt.Sprintf(text, "", "", "", 2, `{},{}`), []uint64{2, 3}},
		"given ids":   {fmt.Sprintf(text, `,"ids":[9]`, `,"ids":[20,21]`, `,"ids":[30]`, 1, `{"id":21},{}`), []uint64{21, 30}},
		"a given 0":   {fmt.Sprintf(text, "", "", "", 1, `{"id":0},{}`), []uint64{0, 3}},
		"too many":    {fmt.Sprintf(text, "", "", "", 1, `{},{},{}`), []uint64{2, 3, 0}},
	} {
		recording := must(assemble(c.text))
		f := must(perfdata.FromBytes(recording, nil))
		var got []uint64
		for rec := range testenv.Each(t, f.Records(perfdata.Stored)) {
			var s records.Sample
			must(0, s.Decode(rec))
			for _, v := range s.Read.Values {
				got = append(got, v.ID)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: ids %v, want %v", name, got, c.want)
		}
		if again := must(assemble(must(disassemble(f)))); !bytes.Equal(again, recording) {
			t.Errorf("%s: the text does not give the same bytes", name)
		}
	}
}
