package features

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/wire"
)

// ErrMissing means that a recording does not have the feature that was asked for.
var ErrMissing = errors.New("feature not recorded")

// A Section is a feature as it is stored.
type Section struct {
	ID        ID
	Data      []byte // must not be changed once the section is in a Set
	ByteOrder header.ByteOrder
	Pos       header.Position // for error messages
}

// A Set is the features of one recording. The zero Set is empty. Assigning a Set copies it: a change
// to one leaves the other alone. Goroutines may read one Set at once, as long as none changes it.
type Set struct {
	sections []Section // sorted by ID, and replaced rather than changed
}

// search returns the index that a feature has or would have, and whether it is there.
func (s Set) search(id ID) (int, bool) {
	return slices.BinarySearchFunc(s.sections, id, func(sec Section, id ID) int {
		return cmp.Compare(sec.ID, id)
	})
}

// Sections returns the stored features in the order of their numbers. Their Data is shared with s and
// must not be changed.
func (s Set) Sections() []Section { return slices.Clone(s.sections) }

// Section returns one stored feature. Its Data is shared with s and must not be changed.
func (s Set) Section(id ID) (Section, bool) {
	if i, ok := s.search(id); ok {
		return s.sections[i], true
	}
	return Section{}, false
}

// Has reports whether s has the feature, sound or not.
func (s Set) Has(id ID) bool {
	_, ok := s.search(id)
	return ok
}

// PutSection adds or replaces a feature without looking at its bytes. The Set keeps sec.Data without
// copying it.
func (s *Set) PutSection(sec Section) {
	s.Delete(sec.ID)

	// Concat makes a new array. The old one may be shared with copies of s.
	i, _ := s.search(sec.ID)
	s.sections = slices.Concat(s.sections[:i], []Section{sec}, s.sections[i:])
}

// Delete removes a feature, if s has it.
func (s *Set) Delete(id ID) {
	if i, ok := s.search(id); ok {
		s.sections = slices.Concat(s.sections[:i], s.sections[i+1:])
	}
}

// Get decodes the feature that f stands for into f. The error wraps
// [ErrMissing] or is a [*header.FormatError].
func (s Set) Get(f Feature) error {
	_, err := s.decode(f, nil)
	return err
}

// Decode is [Set.Get] for a feature whose type the caller does not know.
// It returns an [*Unknown] for one that has no struct.
func (s Set) Decode(id ID) (Feature, error) {
	f := newFeature(id)
	if err := s.Get(f); err != nil {
		return nil, err
	}
	return f, nil
}

// Put adds or replaces a feature, in canonical form.
func (s *Set) Put(f Feature) error {
	old, _ := s.Section(f.ID())
	return s.encode(f, old.ByteOrder, nil, nil)
}

// Patch is [Set.Put], but keeps the slack of the section that f was decoded
// from. If f is unchanged, so are the bytes.
func (s *Set) Patch(f Feature) error {
	var slack wire.Slack
	if _, err := s.decode(newFeature(f.ID()), &slack); err != nil {
		return err
	}

	old, _ := s.Section(f.ID())
	return s.encode(f, old.ByteOrder, &slack, nil)
}

// Reencode decodes a feature and stores it again in canonical form and in the
// given byte order. Bytes after the known fields, which a later perf may add,
// are kept as they are, and so is the content of an unknown feature.
func (s *Set) Reencode(id ID, order header.ByteOrder) error {
	f := newFeature(id)
	extra, err := s.decode(f, nil)
	if err != nil {
		return err
	}
	return s.encode(f, order, nil, extra)
}

// decode fills f from its section. If slack is not nil, it collects the bytes that f does not hold.
// The result is what follows the last known field, unless that is only padding.
func (s Set) decode(f Feature, slack *wire.Slack) (extra []byte, err error) {
	id := f.ID()
	sec, ok := s.Section(id)
	if !ok {
		return nil, fmt.Errorf("%v: %w", id, ErrMissing)
	}

	// A layout leaves optional fields alone, so nothing may remain of an earlier value.
	// An Unknown has no such fields, and must keep its id.
	if _, isUnknown := f.(*Unknown); !isUnknown {
		reflect.ValueOf(f).Elem().SetZero()
	}

	big := sec.ByteOrder == header.BigEndian
	c := &codec{Codec: wire.Decoder(slices.Clip(sec.Data), 0, big, slack)}
	if id == IDCPUTopology || id == IDCPUDomainInfo {
		_ = s.Get(&c.cpus) // the layouts know what to do without it
	}

	f.layout(c)
	if left := c.Left(); !isPadding(left) {
		extra = left
	}
	c.trailing()

	if failure := c.Failure(); failure != nil {
		field := id.String() + "." + failure.Field
		return nil, &header.FormatError{Pos: sec.Pos, Field: field, Err: failure.Err}
	}
	return extra, nil
}

// isPadding reports whether the bytes after the last field can be what a pipe pads a feature with.
func isPadding(b []byte) bool { return len(b) < pipePadding && wire.Zero(b) }

// encode stores f, followed by extra. With a nil slack, the form is canonical.
func (s *Set) encode(f Feature, order header.ByteOrder, slack *wire.Slack, extra []byte) error {
	c := &codec{Codec: wire.Encoder(nil, order == header.BigEndian, slack)}
	c.section(f)
	if err := c.Err(); err != nil {
		return fmt.Errorf("%v.%w", f.ID(), err)
	}

	data := append(c.Output(), extra...)
	s.PutSection(Section{ID: f.ID(), Data: data, ByteOrder: order})
	return nil
}

// lookup returns a feature, or its zero value if it is missing or damaged.
func lookup[T any, P featurePointer[T]](s Set) T {
	var f T
	if err := s.Get(P(&f)); err != nil {
		var zero T // f may be half filled
		return zero
	}
	return f
}

// Hostname returns the name of the recorded machine, or "".
func (s Set) Hostname() string { return lookup[Hostname](s).Name }

// OSRelease returns the kernel release, or "".
func (s Set) OSRelease() string { return lookup[OSRelease](s).Release }

// Arch returns the machine as uname prints it, such as "x86_64", or "".
func (s Set) Arch() string { return lookup[Arch](s).Name }

// Cmdline returns the command line of the recorder, or nil.
func (s Set) Cmdline() []string { return lookup[Cmdline](s).Args }

// BuildIDs returns the build ids in the header, or nil. Records can hold more.
func (s Set) BuildIDs() []BuildIDEntry { return lookup[BuildID](s).Entries }
