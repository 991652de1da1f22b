package prefetch

// Distance is how far ahead [Lines] fetches.
const Distance = 4096

// LargeRecords is [Lines] for a walk that has come to data[at], over records of a size above [Distance].
// Those are samples with a copy of the stack, so the next have the same size, and little but their ends is read.
// It asks for the lines around the start of a later one.
func LargeRecords(data []byte, at, size int) {
	const recordsAhead = 4

	from := at + recordsAhead*size - LineSize - Distance
	if from < len(data) {
		Lines(&data[from])
	}
}
