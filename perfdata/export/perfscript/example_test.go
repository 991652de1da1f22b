package perfscript_test

import (
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/export/perfscript"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The text of perf script -F comm,tid,time,ip -G.
func ExampleWrite() {
	f, err := perfdata.Open("../../../testdata/corpus/built-big-endian.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()

	opts := &perfscript.Options{Fields: []string{"comm,tid,time,ip"}, HideCallGraph: true}
	if err := perfscript.Write(os.Stdout, s, opts); err != nil {
		log.Fatal(err)
	}
	if err := s.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	//            built     101     1.000000:            401000
	//            built     101     2.000000:            401010
	//            built     101     3.000000:            401020
}
