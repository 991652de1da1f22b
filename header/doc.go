// Package header describes what a recording measured: [Event] and [Attr]. It
// also has the fixed parts of a perf.data file ([File], [Section], [Bitmap])
// and the error type of the whole module, [FormatError].
//
// It does no I/O. To open a recording, start at package perfdata.
package header
