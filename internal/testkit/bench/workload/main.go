//go:build linux

// Workload takes page faults from many different call stacks,
// so that `perf record -e page-faults -c 1` writes a large file in seconds.
package main

import (
	"flag"
	"log"
	"os"
	"runtime"
	"sync"
	"syscall"
)

const (
	pages     = 256   // in an arena
	hotStacks = 20000 // the most different stacks

	// The constants of Knuth's linear congruential generator.
	multiplier = 6364136223846793005
	increment  = 1442695040888963407

	// goldenRatio is 2^64 divided by that ratio. Multiplying by it spreads a small number over all bits.
	goldenRatio = 0x9e3779b97f4a7c15
)

// An arena is memory whose pages are touched in order, and given back to the kernel when all have been.
type arena struct {
	mem  []byte
	next int // the offset of the first page that is not resident
}

// fault touches one page that is not resident.
//
//go:noinline
func (a *arena) fault() {
	if a.next == len(a.mem) {
		if err := syscall.Madvise(a.mem, syscall.MADV_DONTNEED); err != nil {
			log.Fatal(err)
		}
		a.next = 0
	}
	a.mem[a.next] = 1
	a.next += os.Getpagesize()
}

// descend spends two bits of path on each call, so a path names one stack.
//
//go:noinline
func descend(a *arena, path uint64) {
	switch {
	case path < 4:
		a.fault()
	case path&3 == 0:
		parse(a, path>>2)
	case path&3 == 1:
		plan(a, path>>2)
	case path&3 == 2:
		execute(a, path>>2)
	default:
		descend(a, path>>2)
	}
}

//go:noinline
func parse(a *arena, path uint64) { descend(a, path) }

//go:noinline
func plan(a *arena, path uint64) { descend(a, path) }

//go:noinline
func execute(a *arena, path uint64) { descend(a, path) }

// run takes page faults, each from a stack that is drawn at random.
func run(seed uint64, faults int) {
	mem, err := syscall.Mmap(-1, 0, pages*os.Getpagesize(),
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		log.Fatal(err)
	}

	a := &arena{mem: mem}
	for range faults {
		seed = seed*multiplier + increment
		stack := (seed >> 33) % hotStacks
		stack = stack * stack / hotStacks // a few stacks are much hotter than the rest

		// A path keeps 9 to 40 bits, so the stacks differ in depth too.
		path := (stack + 1) * goldenRatio >> (24 + stack%32)
		descend(a, path)
	}
}

// The first share of the work stays on the main thread, where `perf record --per-thread` sees it.
func init() { runtime.LockOSThread() }

func main() {
	faults := flag.Int("n", 1000000, "page faults to take")
	threads := flag.Int("threads", 2, "threads that share them")
	flag.Parse()

	share := *faults / *threads
	var wg sync.WaitGroup
	for t := 1; t < *threads; t++ {
		wg.Go(func() { run(uint64(t), share) })
	}
	run(0, share)
	wg.Wait()
}
