package objfile

import "golang.org/x/sys/unix"

// preferHugePages asks for memory that is filled from its start to be paged in by megabytes.
func preferHugePages(room []byte) {
	_ = unix.Madvise(room, unix.MADV_HUGEPAGE) // it is only advice
}
