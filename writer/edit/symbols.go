package edit

import (
	"fmt"
	"slices"

	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/session"
	"github.com/goperfdata/go-perfdata/perfdata/symbolize"
	"github.com/goperfdata/go-perfdata/records"
)

// withSymbolsStep adds the step that stores names, if the options ask for it.
//
// It needs the files that the recording names, and so its real paths and kernel addresses. It
// therefore comes before the first Scrub, and otherwise last, where the fewest samples are left.
func (o Options) withSymbolsStep(steps []Step) []Step {
	if o.Symbols == nil {
		return steps
	}

	steps = slices.Clone(steps)
	place := len(steps)
	for i, step := range slices.Backward(steps) {
		if scrub, ok := asScrub(step); ok {
			steps[i] = scrubKeepingSymbols{scrub: scrub}
			place = i
		}
	}
	return slices.Insert(steps, place, Step(storeSymbols{opts: *o.Symbols}))
}

// storeSymbols is the step that replaces a recording's stored symbols by the names of its frames.
type storeSymbols struct{ opts symbolize.Options }

func (o storeSymbols) plan(j *job) ([]stage, error) {
	survey := surveyNames(j.file, o.opts)

	tables := newSymbolTables()
	for _, object := range survey.objects {
		tables.add(identityOf(object), object.BuildID != "", survey.points[object])
	}
	count, err := j.putSymbols(tables)
	if err != nil {
		return nil, err
	}

	j.note(fmt.Sprintf("stored the names of %d functions", count))
	survey.noteGaps(j)
	if len(survey.jit.byTime) == 0 {
		return nil, nil
	}
	return []stage{&jitMapper{job: j, pending: survey.jit.byTime}}, nil
}

// A nameSurvey goes through the samples of a recording, and notes what is at each place that they refer to.
type nameSurvey struct {
	objects []*session.Object // in the order of their first frame
	points  map[*session.Object][]namedPoint
	jit     jitMaps

	frames, unnamed, inGuests int64
	notUnwound                int64    // samples whose callers are only in a copy of the stack
	problems                  []string // why frames have no name
	err                       error    // of the session

	symbolizer *symbolize.Symbolizer
	isNamed    map[framePlace]bool // has each place that has been looked up
}

// A framePlace is all of a frame that its name depends on.
type framePlace struct {
	object      *session.Object
	offset      uint64
	instruction uint64 // the offset that is looked up, which for a return address is in the call
}

// surveyNames looks up every address of code in a recording's samples.
func surveyNames(f *perfdata.File, opts symbolize.Options) *nameSurvey {
	// Names are stored as the file has them, so that each reader can demangle in its own way.
	opts.Mangled = true
	opts.Lines = false
	opts.Unwind = false // a reader without the binaries could not find the callers

	n := &nameSurvey{
		points:  map[*session.Object][]namedPoint{},
		isNamed: map[framePlace]bool{},
		jit:     newJITMaps(f.Meta().Features),
	}
	s := session.New(f, &session.Options{Record: n.jit.seeRecord})
	defer s.Close()
	n.symbolizer = symbolize.New(s, &opts)
	defer n.symbolizer.Close()

	exactFrames := replay.StepsBackItself(s.Meta().Features)
	var frames []session.Frame
	for s.Next() {
		sample := s.Sample()
		if needsUnwinding(sample.Record) {
			n.notUnwound++
		}

		frames = sample.AppendStack(frames[:0])
		for _, frame := range frames {
			frame.Return = frame.Return && !exactFrames
			n.count(frame, n.add(sample, frame))
		}

		// The ip need not be in the callchain.
		n.add(sample, sample.IP())
		for _, branch := range sample.Record.BranchStack {
			n.add(sample, branchFrame(sample, branch.From))
			n.add(sample, branchFrame(sample, branch.To))
		}
	}

	n.err = s.Err()
	if summary := n.symbolizer.Summary(); summary != "" {
		n.problems = append(n.problems, summary)
	}
	return n
}

// branchFrame returns the frame of one end of a branch, which has no CPU mode of its own.
func branchFrame(sample *session.Sample, address uint64) session.Frame {
	if m := sample.Maps.Find(records.ModeUser, address); m != nil {
		return session.Frame{Address: address, Map: m, Mode: records.ModeUser}
	}
	return session.Frame{Address: address, Map: sample.Maps.Find(records.ModeKernel, address), Mode: records.ModeKernel}
}

// add notes what is at a frame's place, and reports whether it has a name.
func (n *nameSurvey) add(sample *session.Sample, f session.Frame) bool {
	n.jit.seeFrame(sample, f)
	if f.Map == nil {
		return false
	}
	object := f.Map.Object

	place := framePlace{object: object, offset: f.Map.FileOffset(f.Address), instruction: f.Map.FileOffset(f.Instruction())}
	if named, seen := n.isNamed[place]; seen {
		return named
	}
	found := n.symbolizer.Lookup(f)
	named := len(found) > 0
	n.isNamed[place] = named

	// No call precedes a return address that got the name of the function which starts there.
	// In a kernel, a reader tells that by the name of the padding before the function.
	followsNoCall := named && found[len(found)-1].Offset == 0 && place.instruction != place.offset
	if followsNoCall {
		if f.Kernel() {
			n.add(sample, session.Frame{Address: f.Instruction(), Map: f.Map, Mode: f.Mode})
		}
		place.instruction = place.offset
	}

	if !object.Guest {
		if n.points[object] == nil {
			n.objects = append(n.objects, object)
		}
		n.points[object] = append(n.points[object], pointOf(place, found))
	}
	return named
}

func (n *nameSurvey) count(f session.Frame, named bool) {
	n.frames++
	if !named {
		n.unnamed++
	} else if f.Map.Object.Guest {
		n.inGuests++
	}
}

// noteGaps tells which frames get no stored name.
func (n *nameSurvey) noteGaps(j *job) {
	if n.unnamed > 0 {
		j.note(fmt.Sprintf("%d of %d frames have no name to store", n.unnamed, n.frames))
	}
	for _, problem := range n.problems {
		j.note(problem)
	}
	if n.notUnwound > 0 {
		j.note(fmt.Sprintf("stored no names for the user stacks of %d samples, which only the binaries can unwind; "+
			"--unwind turns them into callchains first", n.notUnwound))
	}
	if n.inGuests > 0 {
		j.note(fmt.Sprintf("the names of %d frames in virtual machines cannot be stored", n.inGuests))
	}
	if n.err != nil {
		j.note("stored no names for what could not be read: " + n.err.Error())
	}
}
