package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/goperfdata/go-perfdata/records"
)

// A progress is a bar on standard error that appears once the work has taken a moment.
type progress struct {
	bar     *progressbar.ProgressBar
	start   time.Time
	size    int64
	reached map[string]int64 // by file
	bytes   int
}

func newProgress(size int64) *progress {
	return &progress{start: time.Now(), size: size, reached: map[string]int64{}}
}

func (p *progress) record(rec *records.Record) {
	if p.bytes += len(rec.Bytes); p.bytes < 1<<20 {
		return
	}
	p.bytes, p.reached[rec.Pos.File] = 0, max(p.reached[rec.Pos.File], rec.Pos.Offset)
	if p.bar == nil {
		if time.Since(p.start) < 100*time.Millisecond {
			return
		}
		p.bar = progressbar.NewOptions64(p.size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("reading"),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	var done int64
	for _, offset := range p.reached {
		done += offset
	}
	_ = p.bar.Set64(done) // the bar is a courtesy
}

// clear removes the bar, if there is one.
func (p *progress) clear() {
	if p != nil && p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
