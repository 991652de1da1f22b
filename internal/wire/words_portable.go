//go:build !(amd64 || arm64 || 386 || riscv64 || ppc64le || loong64) || purego

package wire

import "encoding/binary"

// CopyWords fills dst from little-endian src, which has 8*len(dst) bytes.
func CopyWords(dst []uint64, src []byte) {
	for i := range dst {
		dst[i] = binary.LittleEndian.Uint64(src[8*i:])
	}
}

// AppendWords appends src in little-endian.
func AppendWords(dst []byte, src []uint64) []byte {
	for _, v := range src {
		dst = binary.LittleEndian.AppendUint64(dst, v)
	}
	return dst
}

// Word returns the little-endian word at an offset of b.
func Word(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at:]) }
