package edit

import (
	"fmt"
	"slices"
	"strings"
)

// A Class is a kind of information that [Scrub] can remove.
type Class uint8

// The classes. All but the last two are removed unless they are kept.
const (
	ClassHostname      Class = iota
	ClassCmdline             // the recorder's command line
	ClassRelease             // the kernel release, and perf's version, which often equals it
	ClassPaths               // the directory parts of paths, in the names of files and threads
	ClassCgroups             // cgroup paths
	ClassStacks              // copies of the user stack
	ClassRegisters           // register values
	ClassTracepoints         // strings and pointers in tracepoint data
	ClassPrintk              // printk formats, saved command lines and kallsyms in the tracing data
	ClassPhysical            // physical addresses
	ClassKernelAddress       // where the kernel and its modules were loaded
	ClassOpaque              // what cannot be interpreted: unknown records and features, BPF programs, AUX and other raw data
	ClassPadding             // stale bytes after strings and between sections; it cannot be kept
	ClassNames               // names of threads and files
	ClassBuildIDs

	numClasses
)

var classNames = [numClasses]string{
	"hostname", "cmdline", "release", "paths", "cgroups", "stacks", "registers", "tracepoints",
	"printk", "physical", "kernel-address", "opaque", "padding", "names", "build-ids",
}

// String returns a name such as "kernel-address".
func (c Class) String() string {
	if c >= numClasses {
		return fmt.Sprint("class ", uint8(c))
	}
	return classNames[c]
}

// MarshalText returns what String does.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// ParseClass is the inverse of [Class.String].
func ParseClass(name string) (Class, error) {
	index := slices.Index(classNames[:], strings.ToLower(strings.TrimSpace(name)))
	if index < 0 {
		return 0, fmt.Errorf("%q is none of the classes %s", name, strings.Join(classNames[:], ", "))
	}
	return Class(index), nil
}

// maxExamples is the number of examples that an [Exposure] has at most.
const maxExamples = 5

// A scrubLedger knows which classes are to go, and counts the places where they were found.
//
// Each rule of the scrubber has one form: it asks the ledger, with what it found, and removes that
// if the answer is yes. So the list of exposures cannot disagree with what a scrub does.
type scrubLedger struct {
	removes  [numClasses]bool
	found    [numClasses]Exposure
	removals int64 // of all classes, which tells whether a record has changed
}

func newScrubLedger(o Scrub) scrubLedger {
	var l scrubLedger
	for class := range ClassNames {
		l.removes[class] = !slices.Contains(o.Keep, class)
	}
	l.removes[ClassNames] = o.Names
	l.removes[ClassBuildIDs] = o.BuildIDs
	return l
}

// take reports whether the caller must remove something of the class, and counts it if so.
func (l *scrubLedger) take(class Class) bool {
	if !l.removes[class] {
		return false
	}
	l.found[class].Count++
	l.removals++
	return true
}

// takeText is take for a text, which may become an example. An empty text holds nothing to remove.
func (l *scrubLedger) takeText(class Class, text string) bool {
	if text == "" || !l.take(class) {
		return false
	}
	found := &l.found[class]
	if len(found.Examples) < maxExamples && !slices.Contains(found.Examples, text) {
		found.Examples = append(found.Examples, text)
	}
	return true
}

// exposures returns the classes that were found. No list in it is nil, which JSON would show as null.
func (l *scrubLedger) exposures() []Exposure {
	list := []Exposure{}
	for class, found := range l.found {
		if found.Count == 0 {
			continue
		}
		list = append(list, Exposure{
			Class:    Class(class),
			Count:    found.Count,
			Examples: append([]string{}, found.Examples...),
		})
	}
	return list
}

// summary returns the classes that were found, with their counts, as part of a sentence.
func (l *scrubLedger) summary() string {
	var parts []string
	for _, found := range l.exposures() {
		parts = append(parts, fmt.Sprintf("%v (%d)", found.Class, found.Count))
	}
	if len(parts) == 0 {
		return "only padding"
	}
	return strings.Join(parts, ", ")
}
