// Package debuginfo finds the source line and the inlined calls at an address, from DWARF 2 to 5.
//
// Call [Open] on a binary or its debug file, and then [Data.Lookup] for each address.
// Data that dwz moved to a shared file, and split DWARF (.dwo and .dwp), are followed.
//
// The sections are read in place, and in steps, each when an address first needs it:
//
//   - which unit has which addresses (index.go)
//   - where a unit's functions are (function.go), and bookmarks into its line program (line.go)
//   - the calls that were inlined into one function (function.go)
//
// Names and paths are never stored, but read for each lookup. Damage in a unit costs only that unit.
//
// The standard library's debug/dwarf is not used, because it hangs on some damage,
// reads one file only, and allocates for every entry.
package debuginfo
