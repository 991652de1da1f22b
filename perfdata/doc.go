// Package perfdata opens Linux perf recordings and reads their records.
//
//	f, err := perfdata.Open("perf.data", nil)
//	...
//	defer f.Close()
//	r := f.Records(perfdata.TimeOrder)
//	for r.Next() {
//		rec := r.Record()
//		...
//	}
//	err = r.Err()
//
// [Open] takes a file, a stored pipe or a directory, of any perf version and
// byte order, compressed or not. [NewReader] follows a live stream. Package
// records decodes what they yield, and package perfdata/session turns it into
// samples with threads, maps and stacks.
//
// # Lifetime
//
// Nothing is copied: a record is a slice of the mapped file or of a reused
// buffer. It is valid until the next call of [Reader.Next] or Close, and
// [records.Record.Clone] keeps it. A [Meta] stays valid after Close.
//
// If a mapped file shrinks while it is open, touching a record raises SIGBUS.
// Set [Options.Copy] to get an error instead, or call
// [runtime/debug.SetPanicOnFault] and recover.
//
// # Damage
//
// A reader delivers every whole record before the damage. [Reader.Err] then
// returns a [*FormatError] with the place and cause. A recording that is cut or
// was never finished does not end cleanly, even if all its records are whole.
package perfdata
