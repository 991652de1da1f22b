package objfile

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
)

// A grade says how well a file serves a kind of Ref.
type grade int

const (
	gradeNone    grade = iota // there is no file
	gradePoor                 // a debug file in place of a binary
	gradePartial              // a binary without symbols, or a debug file without DWARF
	gradeWhole                // no other copy could be better
)

func (c *content) grade(kind Kind) grade {
	switch {
	case !kind.isELF() || kind == VDSO || kind == SplitDebug:
		return gradeWhole
	case kind == Debug && c.hasDWARF:
		return gradeWhole
	case kind == Debug && c.hasSymtab:
		return gradePartial
	case kind == Debug:
		return gradeNone
	case c.debugOnly:
		return gradePoor
	case c.hasSymtab:
		return gradeWhole
	}
	return gradePartial
}

// normalized returns ref with its build id spelled as files have it.
func (r Ref) normalized() Ref {
	r.BuildID = strings.ToLower(r.BuildID)
	return r
}

// openBest is the Open method of the sources that have several candidates.
func openBest(ctx context.Context, source Source, ref Ref) (Blob, error) {
	best, err := choose(ctx, flatten(source), ref.normalized(), gradeNone)
	if err != nil {
		return nil, err
	}
	return best.blob, nil
}

// choose returns the best file that the sources have for ref, if it is better
// than the grade at hand. Only a build id proves that two files are copies of
// one build, so without one the first file is taken.
func choose(ctx context.Context, sources []Source, ref Ref, atHand grade) (*content, error) {
	var best *content
	reason := ErrNotFound

	for _, source := range sources {
		if _, slow := source.(downloader); slow && atHand > gradePoor {
			continue
		}
		for b, err := range candidates(ctx, source, ref) {
			var found *content
			if err == nil {
				found, err = verify(b, ref)
			}
			if ctx.Err() != nil {
				found.discard()
				best.discard()
				return nil, ctx.Err()
			}
			if err != nil {
				reason = moreTelling(reason, err)
				continue
			}
			if found.grade(ref.Kind) <= atHand {
				found.discard()
				continue
			}

			best.discard()
			best = found
			atHand = found.grade(ref.Kind)
			if atHand == gradeWhole || ref.BuildID == "" {
				return best, nil
			}
		}
	}

	if best == nil {
		return nil, reason
	}
	return best, nil
}

// verify reads the headers of b, and checks that it is the file that ref means. If not, it closes b.
func verify(b Blob, ref Ref) (*content, error) {
	c := &content{blob: b, name: ref.Path}
	if named, ok := b.(interface{ Name() string }); ok {
		c.name = named.Name()
	}

	err := guard(func() error {
		c.data = b.Bytes()
		return c.check(ref)
	})
	if err != nil {
		c.discard()
		return nil, err
	}
	return c, nil
}

func (c *content) check(ref Ref) error {
	// In perf's old layout, a kernel's build id leads to its kallsyms or to its vmlinux.
	if ref.Kind == Kallsyms && isELF(c.data) {
		return ErrNotFound
	}
	if !ref.Kind.isELF() {
		return nil
	}
	if ref.Kind == Module || ref.Kind == Debug {
		if err := c.unpackFile(); err != nil {
			return err
		}
	}
	if err := c.readHeaders(); err != nil {
		return err
	}

	if ref.BuildID != "" && !sameBuildID(ref.BuildID, c.buildID) {
		return ErrMismatch
	}
	if ref.BuildID == "" && ref.Kind == Debug && checksum(c.blob) != ref.CRC {
		return ErrMismatch
	}
	return nil
}

// guard turns a panic into an error. Package debug/elf may panic on a broken
// file, and reading a mapped file faults if the file has shrunk.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return read()
}
