package jitdump_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/internal/testkit/jittest"
	"github.com/goperfdata/go-perfdata/records/jitdump"
)

func ExampleParse() {
	data := everyRecord(jittest.Options{}) // or os.ReadFile("jit-7.dump")

	dump, err := jitdump.Parse(data)
	if dump == nil {
		log.Fatal(err)
	}
	if err != nil {
		log.Print(err) // the dump has the records that are whole
	}

	for _, load := range dump.Loads {
		fmt.Printf("%s: %d bytes at %#x\n", load.Name, len(load.Code), load.Address)
	}
	// Output:
	// first: 8 bytes at 0x1000
	// second: 4 bytes at 0x2000
}
