// Package order decides in which order the records of a recording's files are delivered.
//
// A [Producer] takes records from one [frame.Walker] for each file. [NewFileOrder]
// passes them on as they come, and [NewTimeOrder] sorts them as perf does.
//
// A run is a stretch of one file's kernel records whose times do not decrease.
// A round is the stretch of a file after which some queued records are safe to deliver.
package order
