package unwind_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/unwind"
)

// With no place to look for files, each stack says that it stops at the first of them.
// objfile.Host() would give those of this machine.
func Example() {
	f, err := perfdata.Open("../../testdata/corpus/6.12-dwarf.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s := session.New(f, nil)
	defer s.Close()

	files := objfile.NewCache(objfile.Chain(), nil)
	defer files.Close()
	u := unwind.New(s, files)
	defer u.Close()
	s.UnwindWith(u)

	for s.Next() {
		if cut := s.Sample().StackCut; cut == session.CutNoFile {
			fmt.Println("cut:", cut)
			break
		}
	}
	// Output: cut: no_file
}
