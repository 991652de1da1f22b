package order

import "github.com/goperfdata/go-perfdata/perfdata/internal/frame"

// NewFileOrder returns a producer that delivers one file after the other, each as it was written.
func NewFileOrder(walkers []*frame.Walker) Producer {
	return &fileOrder{walkers: walkers}
}

type fileOrder struct {
	walkers []*frame.Walker // those that have not ended; the first is being read
	damage  damageList
}

func (o *fileOrder) Next(out *Output, unused int) error {
	for len(o.walkers) > 0 {
		walker := o.walkers[0]
		err := walker.Next(&out.Delivery, unused)
		if err == nil {
			return nil
		}

		walker.Close()
		o.damage.add(err)
		o.walkers = o.walkers[1:]
		unused = 0
	}
	return o.damage.end()
}
