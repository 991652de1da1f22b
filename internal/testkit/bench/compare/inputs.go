//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The inputs that are not just NAME.data in the folder of recordings.
const (
	flatText      = "flat.txt"
	fewParts      = "20 parts"
	fewAddresses  = "20 addresses"
	manyAddresses = "20000 addresses"
)

// The recordings in the folder parts, and how many of them are the smaller input.
const (
	allPartCount = 200
	fewPartCount = 20
)

// An input gives the arguments that the words in capitals of a command stand for.
// FILE stands for the recordings, and every input has it.
type input map[string][]string

// input returns the input of a name, or nil if the flag that it needs was not given.
func (b *bench) input(name string) (input, error) {
	switch name {
	case flatText:
		return input{"FILE": {filepath.Join(*data, name)}}, nil
	case fewParts:
		return parts(fewPartCount), nil
	case fewAddresses, manyAddresses:
		count, _, _ := strings.Cut(name, " ")
		return b.kernelSamples(count)
	default:
		return recording(*data, name), nil
	}
}

// largeInput returns the input of ten times the size, or nil if -large was not given.
func largeInput(name string) input {
	if name == fewParts {
		return parts(allPartCount)
	}
	if *large == "" {
		return nil
	}
	return recording(*large, name)
}

func recording(dir, name string) input {
	return input{"FILE": {filepath.Join(dir, name+".data")}}
}

// parts returns the first of the small recordings that are made for merge.
func parts(count int) input {
	paths := make([]string, count)
	for i := range paths {
		paths[i] = filepath.Join(*data, "parts", fmt.Sprintf("%03d.data", i+1))
	}
	return input{"FILE": paths}
}

// kernelSamples makes a recording of addresses in the kernel of -vmlinux, and a list of the same.
//
// Another program does the work. The peak memory that Linux reports for a child
// is never below that of its parent, so this one must stay small.
func (b *bench) kernelSamples(count string) (input, error) {
	if *vmlinux == "" {
		return nil, nil
	}

	samples := filepath.Join(b.work, "kernel"+count+".data")
	list := filepath.Join(b.work, "kernel"+count+".txt")
	if !exists(list) {
		addresses, err := output(".", "go", "run", benchPackage+"/kernelsamples", *vmlinux, count, samples)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(list, []byte(addresses), 0o600); err != nil {
			return nil, err
		}
	}

	return input{
		"FILE":           {samples},
		"ADDRESSES":      {"@" + list}, // LLVM's tools read further arguments from such a file
		"VMLINUX":        {*vmlinux},
		"VMLINUX_FOLDER": {filepath.Dir(*vmlinux)},
	}, nil
}

// readIntoCache reads the files of an input, so that no run waits for the disk.
func (in input) readIntoCache() error {
	for _, path := range slices.Concat(in["FILE"], in["VMLINUX"]) {
		if err := readAndDiscard(path); err != nil {
			return err
		}
	}
	return nil
}

func readAndDiscard(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	_, err = io.Copy(io.Discard, f)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
