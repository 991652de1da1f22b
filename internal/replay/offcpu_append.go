package replay

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// Append appends the raw data that [OffCPU.Decode] reads, without any padding.
func (o *OffCPU) Append(dst []byte, order header.ByteOrder) []byte {
	c := wire.Encoder(dst, order == header.BigEndian, nil)
	o.layout(&c)
	return c.Output()
}
