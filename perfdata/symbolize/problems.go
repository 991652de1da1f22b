package symbolize

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Problem is an object that has no symbols, and why.
type Problem struct {
	Name   string
	Reason string // such as "not found" or "build id differs"
}

// The reasons of a Problem.
var (
	errNotFound   = errors.New("not found")
	errDenied     = errors.New("permission denied")
	errNotRegular = errors.New("not a regular file")
	errMismatch   = errors.New("build id mismatch")
	errBroken     = errors.New("not a readable ELF file")
	errStripped   = errors.New("stripped")
	errForeign    = errors.New("recorded on another machine, without a build id")
	errOtherBoot  = errors.New("kallsyms is of another kernel or boot")
	errHidden     = errors.New("kernel.kptr_restrict hides the addresses")
)

// addProblem notes a problem once. In a long list it allows repeats, since the search for them is quadratic.
func (z *Symbolizer) addProblem(p Problem) {
	const maxSearched = 1000
	if len(z.problems) <= maxSearched && slices.Contains(z.problems, p) {
		return
	}
	z.problems = append(z.problems, p)
}

// Problems lists the objects that frames were in and that have no symbols.
func (z *Symbolizer) Problems() []Problem { return slices.Clone(z.problems) }

// Summary describes the Problems in one line. It is empty if there are none.
func (z *Symbolizer) Summary() string {
	if len(z.problems) == 0 {
		return ""
	}

	var reasons []string // in the order in which they first occurred
	namesByReason := map[string][]string{}
	for _, p := range z.problems {
		if namesByReason[p.Reason] == nil {
			reasons = append(reasons, p.Reason)
		}
		namesByReason[p.Reason] = append(namesByReason[p.Reason], p.Name)
	}

	var parts []string
	for _, reason := range reasons {
		parts = append(parts, fmt.Sprintf("%s (%s)", shortList(namesByReason[reason]), reason))
	}
	return "no symbols for " + strings.Join(parts, "; ")
}

// shortList joins the first few names, and counts the rest.
func shortList(names []string) string {
	const maxShown = 5
	if len(names) <= maxShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(names[:maxShown], ", "), len(names)-maxShown)
}

// recoverParse runs a parser that may panic on broken input, as those of debug/... do.
func recoverParse(parse func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errBroken
		}
	}()
	return parse()
}
