package objfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// sameRelease reports whether the recording states the release of the running kernel.
func sameRelease(ref Ref) bool {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	return err == nil && strings.TrimSpace(string(release)) == ref.Release
}

// runningKallsyms returns /proc/kallsyms if it is of the recorded build, at the recorded address.
func runningKallsyms(ref Ref) (Blob, error) {
	const name = "/proc/kallsyms"

	notes, _ := os.ReadFile("/sys/kernel/notes") // without it the release has to do
	id := noteBuildID(notes, binary.NativeEndian)
	sameBuild := sameBuildID(ref.BuildID, id)
	if ref.BuildID == "" || id == "" {
		sameBuild = sameRelease(ref)
	}
	if !sameBuild {
		return nil, ErrOtherBoot
	}

	text, err := readKallsyms(name)
	if err != nil {
		return nil, openError(err)
	}
	if err := checkBoot(text.data, ref); err != nil {
		_ = text.Close() // it is only memory
		return nil, err
	}
	return text, nil
}

// checkBoot refuses a list of symbols in which the kernel is elsewhere than it was recorded.
func checkBoot(text []byte, ref Ref) error {
	if ref.Symbol == "" {
		return nil
	}

	address, listed := kallsymsAddress(text, ref.Symbol)
	if listed && address == 0 {
		return ErrHidden
	}
	if ref.Start == 0 || (listed && address != ref.Start) {
		return ErrOtherBoot
	}
	return nil
}

// readKallsyms is os.ReadFile with room set aside. The file states no size, and growing
// a buffer to it takes a third as long as the kernel takes to write the text.
func readKallsyms(name string) (*blob, error) {
	const roomSize = 32 << 20 // what is not filled is never paged in

	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()

	room, release, err := reserve(roomSize)
	if err != nil {
		return nil, err
	}
	preferHugePages(room)
	text := bytes.NewBuffer(room[:0])
	if _, err := text.ReadFrom(f); err != nil {
		return nil, errors.Join(err, release())
	}
	return &blob{name: name, data: text.Bytes(), release: func([]byte) error { return release() }}, nil
}

// kallsymsAddress finds a symbol of the kernel image among lines of "address type name".
func kallsymsAddress(text []byte, symbol string) (address uint64, listed bool) {
	before, _, listed := bytes.Cut(text, []byte(" "+symbol+"\n"))
	if !listed {
		return 0, false
	}
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	digits, _, _ := bytes.Cut(line, []byte(" "))
	address, err := strconv.ParseUint(string(digits), 16, 64)
	return address, err == nil
}

// runningVDSO returns the vdso of this process, which is that of every process
// of its word size under the running kernel.
func runningVDSO(ref Ref) (Blob, error) {
	const name = "[vdso]"

	sameWordSize := strconv.IntSize == 64 && (ref.Path == name || ref.Path == "")
	if ref.BuildID == "" && (!sameWordSize || !sameRelease(ref)) {
		return nil, ErrNotFound
	}

	for _, m := range process("/proc/self").maps() {
		if m.path != name {
			continue
		}
		memory, err := os.Open("/proc/self/mem")
		if err != nil {
			return nil, openError(err)
		}
		image := make([]byte, m.end-m.start)
		_, err = memory.ReadAt(image, int64(m.start))
		_ = memory.Close() // it was only read
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		return NewBlob(name, image), nil
	}
	return nil, ErrNotFound
}
