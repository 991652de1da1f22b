// Package writer writes perf.data files and pipes.
//
//	w, err := writer.Create("out.data", meta, nil)
//	...
//	defer w.Abort()
//	err = w.Copy(rec)     // a record from a reader, verbatim
//	err = w.Write(&body)  // a struct of package records, in canonical form
//	...
//	err = w.Close()
//
// [Marshal] makes a small recording in memory, for a test. Package writer/edit
// has ready-made conversions, filters and repairs.
//
// The writer picks what the most versions of perf accept: the smallest attr
// size for an attr without one, and record 81 for compression. It derives
// EVENT_DESC and GROUP_DESC from the events, and the AUXTRACE index, the sample
// times and the COMPRESSED feature from the records.
package writer
