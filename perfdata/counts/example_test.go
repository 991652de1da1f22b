package counts_test

import (
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/counts"
)

// The totals of perf stat record -e task-clock,page-faults.
func ExampleAll() {
	f, err := perfdata.Open("../../testdata/corpus/foreign/s390x/stat.data", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	for count, err := range counts.All(f.Records(perfdata.FileOrder), 0) {
		if err != nil {
			log.Fatal(err)
		}
		if count.Status != counts.Counted {
			fmt.Println(count.Name, "was", count.Status)
			continue
		}
		fmt.Printf("%s: %.2f %s\n", count.Name, count.Value, count.Unit)
	}
	// Output:
	// task-clock: 249.50 msec
	// page-faults: 148.00
}
