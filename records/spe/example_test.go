package spe_test

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records/spe"
)

func Example() {
	load := spe.Record{PC: 0x401000, Op: spe.Op{Class: spe.ClassLoadStore}, Events: spe.L1DAccess | spe.L1DRefill, TotalLatency: 42}
	trace := load.Append(nil)

	var d spe.Decoder
	var r spe.Record
	for _, piece := range [][]byte{trace[:5], trace[5:]} { // the Data of two AUXTRACE records
		for d.Feed(piece); d.Next(&r); {
			fmt.Printf("%#x %v %v, %d cycles\n", r.PC, r.Op, r.Events, r.TotalLatency)
		}
	}
	// Output: 0x401000 load l1d-access|l1d-refill, 42 cycles
}
