// Package features decodes and encodes the metadata sections of a recording:
// host name, command line, build ids, topology and the rest.
//
// A [Set] holds the sections as bytes and decodes one when it is asked for, so
// a damaged section costs nothing else. The common ones are one call away, as
// in [Set.Hostname]. For any other, pass its struct to [Set.Get].
//
// Decoded values stay valid after the file is closed. Their []byte fields share
// the bytes of the section and must not be changed.
package features
