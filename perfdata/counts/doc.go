// Package counts reads what perf stat record counted.
//
// Open the recording with package perfdata, and range over [All]. It gives a [Count] for each event,
// or for each event and CPU, thread or interval, with the value and unit that perf stat report shows.
//
// # Multiplexing
//
// If there are more events than hardware counters, they take turns. As in perf, the reading of each
// CPU and thread is then scaled up to the whole time that its counter was enabled, and the results are
// added. perf 6.1 adds first, so its totals differ if the turns were uneven. A recording that was made
// with --no-scale is not scaled.
package counts
