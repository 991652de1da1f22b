//go:build (amd64 || arm64 || 386 || riscv64 || ppc64le || loong64) && !purego

package wire

import (
	"encoding/binary"
	"unsafe"
)

// This is the module's only use of unsafe. On a little-endian host a []uint64
// has the bytes of its wire form, so one memmove converts a whole callchain.
// The input is never viewed as words, so its alignment does not matter.
// words_portable.go is the twin.

func wordBytes(s []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), 8*len(s))
}

// CopyWords fills dst from little-endian src, which has 8*len(dst) bytes.
func CopyWords(dst []uint64, src []byte) { copy(wordBytes(dst), src) }

// AppendWords appends src in little-endian.
func AppendWords(dst []byte, src []uint64) []byte { return append(dst, wordBytes(src)...) }

// Word returns the little-endian word at an offset of b. The caller has
// checked once, for all its offsets, that b holds eight bytes there.
func Word(b []byte, at int) uint64 {
	word := (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), at))
	return binary.LittleEndian.Uint64(word[:])
}
