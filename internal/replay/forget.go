package replay

// KeepOnlyMap leaves a thread's process with just the map that its last record added. It is for a
// caller that looks no more addresses up, and saves it the upkeep of a large tree. The [Maps]
// of the process still differ from all that were there before the record.
func (m *Machine) KeepOnlyMap(pid, tid int32, added *Map) {
	m.host.threads.get(pid, tid).process.maps = leaf(added)
}
