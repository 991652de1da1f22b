package replay

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/records"
)

// simpleperf describes generated code in two ways of its own. In both, the names are among the
// recording's stored symbols, by run-time address, and in no file.

// protJITSymfile is simpleperf's PROT_JIT_SYMFILE_MAP. Such a map holds one compiled method. Its name and
// offset say where the method's description was in a temporary file, and many methods have the same.
const protJITSymfile = 0x4000

// isJITMethod reports whether a map record of a process is one for a compiled method.
func isJITMethod(r *records.Mmap2) bool {
	return r.Prot&protJITSymfile != 0 || hasPrefix(r.Filename, "[JIT ")
}

// newJITMethod completes the map of a compiled method. Each batch of methods stays an Object of its own,
// since a later one may reuse an address, but all have the name that simpleperf shows.
func (t *objectTable) newJITMethod(m *Map, r *records.Mmap2) {
	m.Offset = m.Start
	m.Object = t.named(ObjectGenerated, r.Filename, r.PID)

	name := m.Object.Path
	switch {
	case strings.Contains(name, "_jit_app_cache"):
		name = "[JIT app cache]"
	case strings.Contains(name, "_jit_zygote_cache"):
		name = "[JIT zygote cache]"
	}
	if m.Object.Name != name { // other goroutines may be reading an Object that is not new
		m.Object.Name = name
	}
}

// HasOnlyStoredSymbols reports whether the generated code with a path is simpleperf's, which no perf map describes.
func HasOnlyStoredSymbols(path string) bool {
	return !strings.HasPrefix(path, "/tmp/perf-")
}

// A storedPerfMap is a perf-PID.map among the stored symbols. No record maps its code,
// so each symbol becomes a map when a process with that pid gets its first other one.
type storedPerfMap struct {
	file    *features.EmbeddedFile
	process *process // the last that got the maps
	uses    int
}

// maxPerfMapUses bounds the work for a pid that is reused again and again.
const maxPerfMapUses = 16

// storedPerfMaps returns the stored perf maps by pid.
func storedPerfMaps(set features.Set) map[int32]*storedPerfMap {
	files, _ := set.EmbeddedFiles() // whoever names frames reports the damage

	byPID := map[int32]*storedPerfMap{}
	for i, file := range files {
		digits := strings.TrimSuffix(strings.TrimPrefix(file.Path, "perf-"), ".map")
		pid, err := strconv.ParseInt(digits, 10, 32)
		if err == nil && file.Kind == features.FileSymbolMap && file.Path == fmt.Sprintf("perf-%d.map", pid) {
			byPID[int32(pid)] = &storedPerfMap{file: &files[i]}
		}
	}
	return byPID
}

// addStoredPerfMap maps the stored symbols of the process that a record is about, where nothing else is mapped.
func (m *Machine) addStoredPerfMap(r *records.Mmap2) {
	stored := m.perfMaps[r.PID]
	if stored == nil || stored.uses == maxPerfMapUses || IsKernelMode(r.Misc) {
		return
	}
	p := m.host.threads.get(r.PID, r.TID).process
	if p == stored.process {
		return
	}
	stored.process = p
	stored.uses++

	object := m.host.objects.named(ObjectGenerated, []byte(stored.file.Path), r.PID)
	var code *node
	for _, symbol := range stored.file.Symbols {
		end := symbol.Vaddr + uint64(symbol.Len)
		if end > symbol.Vaddr {
			code = code.insert(&Map{Start: symbol.Vaddr, End: end, Offset: symbol.Vaddr, Object: object})
		}
	}
	p.maps = p.maps.layOver(code)
}

// StepsBackItself reports whether a recording's callchains must be looked up as they are. simpleperf moves
// each return address into its call while it records, and an interpreter's frame may be at a method's first byte.
func StepsBackItself(set features.Set) bool { return set.MetaInfo("simpleperf_version") != "" }
