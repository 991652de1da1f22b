// Package edit converts, cuts, cleans, repairs, merges and compares recordings.
//
// [Copy] passes a recording through any number of steps, such as a [Filter]
// and then a [Scrub], into the container that its [Options] ask for. [Merge]
// and [Diff] take several recordings. All of them stream, take any container
// that package perfdata reads, and report what they did.
package edit

import (
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
)

// A Mode is a kind of container.
type Mode uint8

// The modes.
const (
	SameMode Mode = iota // that of the input; a directory becomes a file if there are steps
	FileMode
	PipeMode
)

// Options choose the container of the output, and what is added to it. nil keeps that of the input.
type Options struct {
	Mode Mode
	// Zstd compresses at this level, and Decompress not at all. With neither,
	// the output is compressed if the input is.
	Zstd       int
	Decompress bool
	ByteOrder  *header.ByteOrder
	// Reencode decodes every record and feature and writes it in canonical form.
	Reencode bool
	// Symbols, if not nil, stores the names of the sampled functions in the output, so that a reader
	// needs no binary. It says where to find them. A [Scrub] then keeps them, without real paths or addresses.
	Symbols *symbolize.Options
	// Unwind, if not nil, replaces the copies of user stacks by callchains, which any reader shows. It
	// says where to find the binaries. The [Report] counts the stacks that end early, as their copies are gone.
	Unwind *symbolize.Options
}

// A Step is one operation of [Copy]: [Filter], [SampleFunc], [Scrub], [Retarget] or [Repair].
type Step interface {
	// plan changes the job's metadata and returns the stages that change the records.
	plan(j *job) ([]stage, error)
}
