// Package records decodes, encodes and prints the records of a recording.
//
// A [Record] is a borrowed view of one record's bytes. Ask it for its type, or
// for a common field such as its time, without decoding. To get every field,
// call Decode on the struct of that type, such as [Sample] or [Mmap2], or use a
// [Decoder] with a type switch. Decoding into the same value again allocates nothing.
//
// Every []byte in a decoded value, names included, is borrowed from the record
// and valid only as long as the record is. Other slices belong to the value,
// and the next Decode overwrites them.
//
// How a record is laid out depends on the events of the recording, which a
// [Schema] compiles. Package perfdata makes the Schema for a file; [NewSchema]
// and [Schema.Split] serve bytes from elsewhere, such as a live ring buffer.
// The package does no I/O.
package records
