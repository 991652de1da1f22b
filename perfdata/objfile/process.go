package objfile

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A process is the folder of a running process in /proc.
type process string

// A processMap is a line of /proc/PID/maps.
type processMap struct {
	start, end uint64
	executable bool
	inode      uint64
	path       string
}

// yieldProcessFiles yields what the recorded process has for ref, if it still
// runs. It may be in a container, or have a file mapped that has left its path.
// Its pid may have gone to another process, so its maps must agree with the recording.
func yieldProcessFiles(ref Ref, yield func(Blob, error) bool) bool {
	unconfirmed := ref.BuildID == "" && ref.Release != "" && !sameRelease(ref)
	if ref.PID <= 0 || unconfirmed {
		return true
	}
	p := process(fmt.Sprint("/proc/", ref.PID))

	switch ref.Kind {
	case Binary, JITDump:
		if b, err := p.openMapped(ref); err == nil {
			return yield(b, nil)
		}
	case PerfMap:
		if pid, ok := p.innerPID(); ok && p.hasCodeAt(ref.Start) {
			return yieldFiles([]string{perfMapPath(pid)}, p.root().open, yield)
		}
	case Debug:
		// A build id or a checksum confirms these, whoever has the pid.
		return yieldFiles(debugPaths(ref), p.root().open, yield)
	}
	return true
}

func (p process) root() tree {
	return tree(p + "/root")
}

// openMapped opens the very file that the process has mapped as ref describes.
func (p process) openMapped(ref Ref) (Blob, error) {
	name := ref.cleanPath()
	maps := p.maps()
	i := slices.IndexFunc(maps, func(m processMap) bool {
		samePath := m.path == name+deletedSuffix || (m.path == name && !ref.deleted())
		return samePath && (ref.Inode == 0 || sameInode(m.inode, ref.Inode))
	})
	if i < 0 {
		// A library that was unloaded, or a program that has run another, is still in the root.
		if ref.BuildID != "" {
			return p.root().open(name)
		}
		return nil, ErrNotFound
	}
	m := maps[i]

	// Only a privileged user may follow map_files. The owner can reach the program, and what has not been deleted.
	b, err := openFile(fmt.Sprintf("%s/map_files/%x-%x", p, m.start, m.end))
	if err == nil {
		return b, nil
	}
	if program, _ := os.Readlink(string(p) + "/exe"); program == m.path {
		return openFile(string(p) + "/exe")
	}
	if m.path == name {
		return p.root().open(name)
	}
	return nil, err
}

// sameInode allows for overlayfs, which may put the number of a layer in the top bits.
func sameInode(a, b uint64) bool {
	const layerBits = 8
	return a<<layerBits == b<<layerBits
}

func (p process) hasCodeAt(address uint64) bool {
	return slices.ContainsFunc(p.maps(), func(m processMap) bool {
		return m.executable && m.start <= address && address < m.end
	})
}

// maps returns nothing for a process that has ended or is another user's.
func (p process) maps() []processMap {
	const (
		rangeField = iota
		permissionsField
		_ // the offset
		_ // the device
		inodeField
		pathField
		fieldCount
	)

	text, _ := os.ReadFile(string(p) + "/maps")

	var maps []processMap
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", fieldCount)
		if len(fields) <= inodeField {
			continue
		}
		start, end, _ := strings.Cut(fields[rangeField], "-")

		// The kernel writes these numbers. One that did not parse would be 0, and match nothing.
		m := processMap{executable: strings.Contains(fields[permissionsField], "x")}
		m.start, _ = strconv.ParseUint(start, 16, 64)
		m.end, _ = strconv.ParseUint(end, 16, 64)
		m.inode, _ = strconv.ParseUint(fields[inodeField], 10, 64)
		if len(fields) > pathField {
			m.path = strings.TrimLeft(fields[pathField], " ")
		}
		maps = append(maps, m)
	}
	return maps
}

// innerPID returns the pid that the process has in its own namespace.
func (p process) innerPID() (int32, bool) {
	status, _ := os.ReadFile(string(p) + "/status") // without it, no line matches
	for line := range strings.Lines(string(status)) {
		if strings.HasPrefix(line, "NSpid:") {
			fields := strings.Fields(line)
			pid, err := strconv.ParseInt(fields[len(fields)-1], 10, 32)
			return int32(pid), err == nil
		}
	}
	return 0, false
}
