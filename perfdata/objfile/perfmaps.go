package objfile

import "context"

// A guesser is a Source that has files whose names do not tell whose they are.
type guesser interface {
	// guesses returns the Refs of the files that may be the one that ref means.
	guesses(ref Ref) []Ref
}

// PerfMaps returns the files that may be the perf map that ref means, for when [Cache.Open] finds none.
//
// A process in a container names its perf map for the pid that it has in there, which a
// recording lacks. So the result is all the perf maps in /tmp of each [Root]. The caller
// tells them apart by their addresses, and closes them all.
func (c *Cache) PerfMaps(ctx context.Context, ref Ref) []*File {
	var files []*File
	for _, source := range c.sources {
		g, ok := source.(guesser)
		if !ok {
			continue
		}
		for _, guess := range g.guesses(ref) {
			found, err := choose(ctx, []Source{source}, guess, gradeNone)
			if err == nil {
				files = append(files, c.reference(c.adopt(found)))
			}
		}
	}
	return files
}
