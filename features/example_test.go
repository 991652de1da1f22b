package features_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/features"
)

func ExampleSet() {
	var set features.Set // a recording's is in its Meta
	if err := set.Put(&features.NrCPUs{Available: 8, Online: 6}); err != nil {
		log.Fatal(err)
	}

	var cpus features.NrCPUs
	if err := set.Get(&cpus); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", features.AppendJSON(nil, &cpus))
	fmt.Println(errors.Is(set.Get(&features.TotalMem{}), features.ErrMissing))
	// Output:
	// {"feature":"NRCPUS","nr_cpus_avail":8,"nr_cpus_online":6}
	// true
}
