package vary_test

import (
	"fmt"
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/writer/vary"
)

func ExampleWrite() {
	f, err := perfdata.Open("../../testdata/corpus/6.1-two-events.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	dir, err := os.MkdirTemp("", "shapes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	result, err := vary.Write(f, dir, nil)
	if err != nil {
		log.Fatal(err)
	}

	// Your parser must find result.Samples and result.Checksum in each file.
	for _, file := range result.Files[:3] {
		fmt.Println(file.Name, file.Perf)
	}
	fmt.Printf("no %s: %s\n", result.Skipped[0].Name, result.Skipped[0].Reason)
	// Output:
	// file.data [6.1 6.12 7.3]
	// pipe.data [6.1 6.12 7.3]
	// directory.data [6.1 6.12 7.3]
	// no id-none.data: several events need an id to be told apart
}
