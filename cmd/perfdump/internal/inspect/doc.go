// Package inspect computes and prints what perfdump says about a recording:
// its summary, its counts, its records and its faults.
package inspect
