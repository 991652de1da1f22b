package pt_test

import (
	"fmt"

	"github.com/goperfdata/go-perfdata/records/pt"
)

func Example() {
	pieces := [][]byte{ // the Data of two AUXTRACE records
		{0x71, 0x10, 0x20, 0x40},
		{0x00, 0x00, 0x00, 0x1c, 0x2d, 0x34, 0x12},
	}

	var d pt.Decoder
	var p pt.Packet
	printPackets := func() {
		for d.Next(&p) {
			if p.HasIP {
				fmt.Printf("%d: %v to %#x\n", p.Offset, p.Kind, p.IP)
			} else {
				fmt.Printf("%d: %v\n", p.Offset, p)
			}
		}
	}
	for _, piece := range pieces {
		d.Feed(piece)
		printPackets()
	}
	d.End()
	printPackets()
	// Output:
	// 0: TIP.PGE to 0x402010
	// 7: TNT TTN (3)
	// 8: TIP to 0x401234
}
