package ibs_test

import (
	"encoding/binary"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/records/ibs"
)

func Example() {
	// The Raw of a sample of the PMU ibs_op has the capabilities, and then the registers.
	raw := binary.LittleEndian.AppendUint32(nil, 0x3ff)
	for _, register := range []uint64{0x61000, 0x401000, 0x90005, 3, 0x130_0012_0081, 0x2000, 0, 0} {
		raw = binary.LittleEndian.AppendUint64(raw, register)
	}

	var op ibs.Op
	if err := op.Decode(raw, ibs.CPU{Family: 0x19, Model: 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%#x loads %#x from %s in %d cycles\n", op.IP, op.Addr, op.DataSrc().Name(records.MemLevelNum), op.MissLatency)
	// Output: 0x401000 loads 0x2000 from RAM in 304 cycles
}
