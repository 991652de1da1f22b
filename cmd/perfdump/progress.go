package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/goperfdata/go-perfdata/records"
)

const (
	// progressStep is how many bytes of records pass between looks at the clock.
	progressStep = 1 << 20
	// progressDelay is the time before the bar appears, and between its updates.
	progressDelay = 100 * time.Millisecond
)

// A progress is a bar on standard error that appears once the work has taken a moment.
// The files of a directory are read side by side, so it adds up how far each has got.
type progress struct {
	bar     *progressbar.ProgressBar // nil while it is not shown
	start   time.Time
	size    int64            // of all files
	reached map[string]int64 // the highest offset seen, by file
	unseen  int              // bytes of records since the last update
}

func newProgress(size int64) *progress {
	return &progress{start: time.Now(), size: size, reached: map[string]int64{}}
}

// record is called for every record, and mostly just counts it.
func (p *progress) record(rec *records.Record) {
	p.unseen += len(rec.Bytes)
	if p.unseen < progressStep {
		return
	}
	p.unseen = 0

	file := rec.Pos.File
	p.reached[file] = max(p.reached[file], rec.Pos.Offset)
	if time.Since(p.start) >= progressDelay {
		p.draw()
	}
}

func (p *progress) draw() {
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.size,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription("reading"),
			progressbar.OptionThrottle(progressDelay),
			progressbar.OptionClearOnFinish(),
		)
	}

	var done int64
	for _, offset := range p.reached {
		done += offset
	}
	_ = p.bar.Set64(done) // the bar is a courtesy
}

// clear removes the bar, if there is one. p may be nil.
func (p *progress) clear() {
	if p == nil || p.bar == nil {
		return
	}
	_ = p.bar.Finish()
	p.bar = nil
}
