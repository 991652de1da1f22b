// Package frame cuts the bytes of one file into records, in file order.
//
// A [Walker] is the way in. It does not hand on single records, which would cost
// a call for each. It hands on a [Delivery]: bytes that start with a whole record,
// through which the caller steps by itself for as long as it finds kernel records.
//
// Below the walker are:
//
//   - the framer, which cuts the stored bytes into spans that start with a whole record;
//   - the inflater, which replaces compressed records by their content, a batch at a time;
//   - the read-ahead, which runs the inflater on a second core;
//   - the staged decoder, which spreads the zstd decoding of a large file over all cores.
//
// header.go has the functions that read a record's header, for all layers.
package frame
