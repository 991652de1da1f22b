// Package cfi reads DWARF call frame information, which says for each address
// of a program how to find the registers of the calling function.
//
// Make a [Table] of an .eh_frame or .debug_frame section, ask it for the [Row]
// of an address, and run the rules that hold an expression with [Eval].
//
// A section is a list of entries. An FDE (frame description entry) covers one
// function, and points to a CIE (common information entry) with what many
// functions share. Both hold instructions which, run in order, build the rules
// for one address after another. Most rules are relative to the CFA (canonical
// frame address), which on most machines is the caller's stack pointer.
//
// Tables, rows and expressions refer to the bytes that they were made from. If
// those are a mapped file, the caller guards against faults.
package cfi
