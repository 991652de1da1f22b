package firefox

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A sample is a row of a track.
type sample struct {
	stack        int // see stackSet
	time, period uint64
}

// A sampleLog holds samples as varints, with each time as a difference. That takes a quarter
// of the room of a slice of them. The bytes are in blocks, so that growing copies little.
type sampleLog struct {
	blocks     [][]byte
	length     int
	lastTime   uint64
	outOfOrder bool
}

const blockSize = 64 << 10

func (l *sampleLog) add(s sample) {
	if l.length == 0 || len(l.blocks[len(l.blocks)-1]) >= blockSize {
		l.blocks = append(l.blocks, nil)
	}
	if s.time < l.lastTime {
		l.outOfOrder = true
	}

	block := &l.blocks[len(l.blocks)-1]
	b := binary.AppendUvarint(*block, uint64(s.stack))
	b = binary.AppendUvarint(b, s.time-l.lastTime) // for a late sample this wraps, as the sum does on reading
	*block = binary.AppendUvarint(b, s.period)

	l.lastTime = s.time
	l.length++
}

// all yields the samples in the order of the log.
func (l *sampleLog) all(yield func(sample) bool) {
	var time uint64
	for _, b := range l.blocks {
		for len(b) > 0 {
			stack, stackSize := binary.Uvarint(b)
			step, stepSize := binary.Uvarint(b[stackSize:])
			period, periodSize := binary.Uvarint(b[stackSize+stepSize:])
			b = b[stackSize+stepSize+periodSize:]

			time += step
			if !yield(sample{stack: int(stack), time: time, period: period}) {
				return
			}
		}
	}
}

// sort puts late samples in their place. The profiler finds a range of time by bisection.
func (l *sampleLog) sort() {
	if !l.outOfOrder {
		return
	}

	sorted := slices.SortedStableFunc(l.all, func(a, b sample) int { return cmp.Compare(a.time, b.time) })
	*l = sampleLog{}
	for _, s := range sorted {
		l.add(s)
	}
}
