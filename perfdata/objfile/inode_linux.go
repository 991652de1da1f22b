package objfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// hasRecordedInode reports whether f is the file that a map record describes.
func hasRecordedInode(f *os.File, ref Ref) bool {
	fd := int(f.Fd())
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || !sameInode(stat.Ino, ref.Inode) {
		return false
	}

	// ext4 gives the inode of a deleted file to the next one, with a new generation.
	// A generation that agrees also outweighs a device that a reboot has renumbered.
	if generation, ok := inodeGeneration(fd); ok && ref.Generation != 0 {
		return generation == uint32(ref.Generation)
	}

	device := uint64(stat.Dev) //nolint:unconvert // It has 32 bits on MIPS.
	if unix.Major(device) == ref.Major && unix.Minor(device) == ref.Minor {
		return true
	}

	// On overlayfs and btrfs, stat makes up a device with the major number 0, which
	// is not the recorded one. tmpfs has such a device too, but a true one, and each
	// of its mounts counts inodes from 1.
	var fs unix.Statfs_t
	return unix.Major(device) == 0 && unix.Fstatfs(fd, &fs) == nil && fs.Type != unix.TMPFS_MAGIC
}

// inodeGeneration asks for FS_IOC_GETVERSION, which x/sys lacks. It is _IOR('v', 1, long),
// where FS_IOC_GETFLAGS is _IOR('f', 1, long).
func inodeGeneration(fd int) (uint32, bool) {
	const getVersion = unix.FS_IOC_GETFLAGS + ('v'-'f')<<8

	// File systems write 32 bits, at the start of the long.
	value, err := unix.IoctlGetInt(fd, getVersion)
	if strconv.IntSize == 64 && cpu.IsBigEndian {
		return uint32(uint64(value) >> 32), err == nil
	}
	return uint32(value), err == nil
}
