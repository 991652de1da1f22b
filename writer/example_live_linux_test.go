package writer_test

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// This records the page faults of its own thread with perf_event_open, into a file that perf reads.
// It needs Linux, and a kernel.perf_event_paranoid of at most 2.
func Example_recordLive() {
	// The event follows one thread, so the goroutine must stay on it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := recordPageFaults("live.data", 10); err != nil {
		log.Print(err)
	}
}

// recordPageFaults records so many rounds of work.
func recordPageFaults(path string, rounds int) error {
	attr := header.Attr{
		Type:         header.TypeSoftware,
		Config:       unix.PERF_COUNT_SW_PAGE_FAULTS,
		SamplePeriod: 1,
		SampleType:   header.SampleIP | header.SampleTID | header.SampleTime | header.SampleAddr,
		Flags:        header.FlagExcludeKernel | header.FlagExcludeHV | header.FlagSampleIDAll | header.FlagMmap,
	}
	meta := perfdata.Meta{Events: []header.Event{{Name: "page-faults:u", Attr: attr}}}
	if cpu.IsBigEndian {
		meta.ByteOrder = header.BigEndian
	}

	// The kernel takes an attr in the form that a file has.
	encoded, err := attr.Append(nil, meta.ByteOrder)
	if err != nil {
		return err
	}
	var kernelAttr unix.PerfEventAttr
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&kernelAttr)), unsafe.Sizeof(kernelAttr)), encoded)

	const thisThread, anyCPU, noGroup = 0, -1, -1
	fd, err := unix.PerfEventOpen(&kernelAttr, thisThread, anyCPU, noGroup, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("perf_event_open: %w", err)
	}
	defer func() { _ = unix.Close(fd) }()

	const ringPages = 8 // a power of two; a page of control comes first
	ring, err := unix.Mmap(fd, 0, (1+ringPages)*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return fmt.Errorf("mapping the ring: %w", err)
	}
	defer func() { _ = unix.Munmap(ring) }()

	w, err := writer.Create(path, meta, nil)
	if err != nil {
		return err
	}
	defer w.Abort()

	if err := describeProcess(w); err != nil {
		return err
	}
	for range rounds {
		if err := touchPages(100); err != nil {
			return err
		}
		if err := drainRing(ring, w); err != nil {
			return err
		}
	}
	return w.Close()
}

// describeProcess writes the name and the code that the thread has already. The kernel reports only later ones.
func describeProcess(w *writer.Writer) error {
	pid, tid := int32(os.Getpid()), int32(unix.Gettid())
	if err := w.Write(&records.Comm{PID: pid, TID: tid, Comm: []byte("live")}); err != nil {
		return err
	}

	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(maps)) {
		var start, end, offset uint64
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset); err != nil {
			return err
		}
		_, name, isFile := strings.Cut(strings.TrimSpace(line), " /")
		if !isFile || !strings.Contains(access, "x") {
			continue
		}

		err := w.Write(&records.Mmap{
			Misc: records.ModeUser, PID: pid, TID: tid,
			Addr: start, Len: end - start, Pgoff: offset, Filename: []byte("/" + name),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// drainRing copies the kernel's new records to w as they are, and ends a round.
func drainRing(ring []byte, w *writer.Writer) error {
	control := (*unix.PerfEventMmapPage)(unsafe.Pointer(&ring[0]))
	data := ring[os.Getpagesize():]

	// The new bytes may wrap around the end of the ring. Moving the tail gives their room back.
	head := atomic.LoadUint64(&control.Data_head)
	start := control.Data_tail % uint64(len(data))
	fresh := slices.Concat(data[start:], data[:start])[:head-control.Data_tail]
	atomic.StoreUint64(&control.Data_tail, head)

	const sizeOffset = 6 // in a record's header
	for len(fresh) > 0 {
		size := binary.NativeEndian.Uint16(fresh[sizeOffset:])
		if err := w.Copy(&records.Record{Bytes: fresh[:size], Schema: w.Schema()}); err != nil {
			return err
		}
		fresh = fresh[size:]
	}
	return w.Write(&records.FinishedRound{})
}

// touchPages is the work that is recorded. It causes a fault in each of so many new pages.
//
//go:noinline
func touchPages(count int) error {
	pageSize := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, count*pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	if err != nil {
		return err
	}
	for page := range count {
		memory[page*pageSize] = 1
	}
	return unix.Munmap(memory)
}
