//go:build !linux

package objfile

import "os"

// hasRecordedInode is false, as only Linux makes recordings.
func hasRecordedInode(*os.File, Ref) bool { return false }
