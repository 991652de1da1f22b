// Kernelsamples writes a recording with samples all over the code of a kernel that need not be running.
//
//	kernelsamples VMLINUX COUNT OUT.data > ADDRESSES
//
// It prints the samples' addresses, one a line, for a peer such as llvm-symbolizer.
// The same VMLINUX and COUNT always give the same addresses.
package main

import (
	"bufio"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: kernelsamples VMLINUX COUNT OUT.data > ADDRESSES")
	}
	count, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	if err := run(os.Args[1], count, os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(vmlinux string, count int, out string) error {
	k, err := readKernel(vmlinux)
	if err != nil {
		return err
	}

	bodies := []records.Body{&records.Mmap2{
		Misc:     records.ModeKernel,
		PID:      -1,
		Addr:     k.start,
		Len:      k.end - k.start,
		Pgoff:    k.start,
		BuildID:  k.buildID,
		Filename: []byte("[kernel.kallsyms]" + startSymbol),
	}}
	addresses := bufio.NewWriter(os.Stdout)
	random := rand.New(rand.NewPCG(1, 1))
	for range count {
		function := k.functions[random.IntN(len(k.functions))]
		address := function.Value + random.Uint64N(function.Size)
		bodies = append(bodies, &records.Sample{Misc: records.ModeKernel, IP: address})
		fmt.Fprintf(addresses, "%#x\n", address)
	}
	if err := addresses.Flush(); err != nil {
		return err
	}

	event := header.Event{Attr: header.Attr{Type: header.TypeSoftware, SampleType: header.SampleIP}}
	recording, err := writer.Marshal(perfdata.Meta{Events: []header.Event{event}}, nil, bodies...)
	if err != nil {
		return err
	}
	return os.WriteFile(out, recording, 0o600)
}

// startSymbol is the symbol by which perf says where a kernel was loaded.
const startSymbol = "_text"

// A kernel is what a recording needs of a vmlinux.
type kernel struct {
	buildID    []byte
	start, end uint64       // of its code
	functions  []elf.Symbol // those in .text
}

func readKernel(path string) (*kernel, error) {
	file, err := objfile.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	if file.ELF() == nil || file.BuildID() == "" {
		return nil, fmt.Errorf("%s: not an ELF file with a build id", path)
	}
	k := &kernel{}
	k.buildID, err = hex.DecodeString(file.BuildID())
	if err != nil {
		return nil, err
	}

	symbols, err := file.ELF().Symbols()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	sections := file.ELF().Sections
	for _, s := range symbols {
		if s.Name == startSymbol {
			k.start = s.Value
		}
		inText := int(s.Section) < len(sections) && sections[s.Section].Name == ".text"
		if inText && elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && !isPadding(s) {
			k.functions = append(k.functions, s)
			k.end = max(k.end, s.Value+s.Size)
		}
	}

	if k.start == 0 || len(k.functions) == 0 {
		return nil, fmt.Errorf("%s: not a kernel with symbols", path)
	}
	return k, nil
}

// isPadding recognizes the bytes before each function, which have a symbol but neither lines nor samples.
func isPadding(s elf.Symbol) bool {
	return strings.HasPrefix(s.Name, "__pfx_")
}
