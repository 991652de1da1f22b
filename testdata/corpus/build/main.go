// Build writes the built-*.data files, which hold what needs hardware or a
// kernel that record.sh cannot count on. It prints what each one exercises.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/records"
)

// Every file is of one thread of a program that is mapped at textStart.
const (
	pid       = 100
	tid       = 101
	textStart = 0x400000
	textSize  = 1 << 20
	cpus      = 2

	basicFields = header.SampleIP | header.SampleTID | header.SampleTime | header.SampleCPU | header.SamplePeriod
	basicFlags  = header.FlagSampleIDAll | header.FlagMmap | header.FlagComm
)

func main() {
	for _, f := range fixtures {
		save(f.name, f.exercises, f.marshal)
	}
	save("spe", speExercises, marshalSPE)
}

// save writes one file, and prints its line for manifest.py.
func save(name, exercises string, marshal func() ([]byte, error)) {
	path := "built-" + name + ".data"
	content, err := marshal()
	if err != nil {
		log.Fatalf("%s: %v", path, err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\t%s\n", path, exercises)
}

// describeMachine puts in the features that every file has.
func describeMachine(meta *perfdata.Meta, arch string) error {
	if err := meta.Features.Put(&features.Hostname{Name: "built"}); err != nil {
		return err
	}
	if err := meta.Features.Put(&features.Arch{Name: arch}); err != nil {
		return err
	}
	return meta.Features.Put(&features.NrCPUs{Available: cpus, Online: cpus})
}

// programStart returns the records that name the thread and map its program.
func programStart() []records.Body {
	return []records.Body{
		&records.Comm{PID: pid, TID: tid, Comm: []byte("built")},
		&records.Mmap{
			Misc: records.ModeUser, PID: pid, TID: tid,
			Addr: textStart, Len: textSize, Filename: []byte("/usr/bin/built"),
		},
	}
}

// instruction returns the address that the sample of an index is taken at.
func instruction(index uint64) uint64 {
	return textStart + 0x1000 + 16*index
}
