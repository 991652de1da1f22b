// Package input gives the bytes of a recording, wherever they are. It knows nothing of records.
//
// A [Source] is one opened file, which any number of readers share. A [Window]
// is one reader's way through a source or a stream, from front to back. [Pages]
// keeps the resident part of a mapped file small. [Spool] makes a source of a
// stream, and [DecodeHeader] says what an input is if it is no recording.
//
// Bytes are stable if they stay valid until their source is closed. The others
// are in a buffer that will be reused.
package input
