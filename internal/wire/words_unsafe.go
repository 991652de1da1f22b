//go:build (amd64 || arm64 || 386 || riscv64 || ppc64le || loong64) && !purego

package wire

import "unsafe"

// This is the module's only use of unsafe. On a little-endian host a []uint64
// has the bytes of its wire form, so one memmove converts a whole callchain.
// Only the []uint64 is viewed as bytes, never the input as words, so the
// alignment of the input does not matter. words_portable.go is the twin.

func wordBytes(s []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), 8*len(s))
}

// CopyWords fills dst from little-endian src, which has 8*len(dst) bytes.
func CopyWords(dst []uint64, src []byte) { copy(wordBytes(dst), src) }

func appendWords(dst []byte, src []uint64) []byte { return append(dst, wordBytes(src)...) }
