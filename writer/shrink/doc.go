// Package shrink reduces a recording to the least that still shows some behaviour, such as a parser's bug.
//
//	report, err := shrink.Reduce(ctx, f, edit.Output{Path: "small.data"}, test, nil)
//
// [Reduce] writes smaller and smaller candidates, and asks a [Test] about each.
// Every candidate is a valid recording, so the result does not fail for a new reason.
package shrink
