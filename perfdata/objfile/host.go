package objfile

import (
	"context"
	"iter"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Host returns a Source of the files on this machine. It looks at their recorded paths,
// in the root of a process that still runs, in /usr/lib/debug, and where [HostBuilds] does.
//
// Without a build id, the file at a path may not be the one that was mapped. It is refused
//   - if the recording says that it was deleted,
//   - if the recording is from this machine, and the file has another inode or was written since, or
//   - if the recording is from another machine, and the file is in /usr, /lib, /bin or /sbin.
func Host() Source {
	return Chain(hostPaths{}, HostBuilds())
}

// HostBuilds returns the part of [Host] that opens no recorded path, and so goes well after a
// [Root] in a [Chain]. It has the kallsyms and the vdso of the running kernel, if that is the
// recorded one. It also finds build ids in ~/.debug and in the cache of debuginfod's clients.
func HostBuilds() Source {
	return hostBuilds{}
}

type hostPaths struct{}

func (h hostPaths) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, h, ref)
}

func (hostPaths) list(_ context.Context, ref Ref) iter.Seq2[Blob, error] {
	return func(yield func(Blob, error) bool) {
		// A build id tells whether the file at the path is right. Without one, what the process has mapped is safer.
		processFirst := ref.BuildID == ""
		if processFirst && !yieldProcessFiles(ref, yield) {
			return
		}
		if name, ok := recordedPath(ref); ok && !yield(openRecorded(name, ref)) {
			return
		}
		if !yieldFiles(systemPaths(ref), openHostPath, yield) {
			return
		}
		if !processFirst {
			yieldProcessFiles(ref, yield)
		}
	}
}

// openHostPath opens a path of the recorded machine on this one.
func openHostPath(name string) (Blob, error) {
	return openFile(filepath.FromSlash(path.Clean(name)))
}

// openRecorded opens the recorded path, unless there are signs that another file is there.
func openRecorded(name string, ref Ref) (Blob, error) {
	checkedLater := ref.BuildID != "" || ref.Kind == SplitDebug
	if checkedLater || ref.Kind == PerfMap {
		return openHostPath(name)
	}

	systemFile := ref.Kind != JITDump && inSystemDirectory(name)
	if systemFile && ref.Release != "" && !sameRelease(ref) {
		return nil, ErrForeign
	}

	f, err := openRegular(filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()

	if ref.deleted() {
		return nil, ErrReplaced
	}
	// A file that the user has copied from another machine has another inode, rightly.
	if ref.Inode != 0 && !hasRecordedInode(f, ref) {
		if ref.SharedPath || mayBeThisHost(ref) {
			return nil, ErrReplaced
		}
		if systemFile {
			return nil, ErrForeign
		}
	}
	if overwritten(f, ref) {
		return nil, ErrReplaced
	}
	return mapFile(f)
}

// overwritten reports whether f is the recorded inode, and was written after the recording, as by cp.
// A jitdump only grows, so it may be. A time in the future is of another clock, and says nothing.
func overwritten(f *os.File, ref Ref) bool {
	canTell := ref.Kind == Binary && ref.Inode != 0 && !ref.Recorded.IsZero()
	if !canTell || !hasRecordedInode(f, ref) {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.ModTime().After(ref.Recorded) && !info.ModTime().After(time.Now())
}

// mayBeThisHost reports whether the recording states this machine's name or, as one that was cut short, none.
func mayBeThisHost(ref Ref) bool {
	name, err := os.Hostname()
	return ref.Hostname == "" || (err == nil && name == ref.Hostname)
}

type hostBuilds struct{}

func (h hostBuilds) Open(ctx context.Context, ref Ref) (Blob, error) {
	return openBest(ctx, h, ref)
}

func (hostBuilds) list(_ context.Context, ref Ref) iter.Seq2[Blob, error] {
	return func(yield func(Blob, error) bool) {
		if ref.Kind == Kallsyms && !yield(runningKallsyms(ref)) {
			return
		}

		var paths []string
		if home, err := os.UserHomeDir(); err == nil {
			paths = perfCachePaths(filepath.Join(home, ".debug"), ref)
		}
		for _, dir := range clientCacheDirs() {
			paths = append(paths, debuginfodPaths(dir, ref)...)
		}
		if !yieldFiles(paths, openFile, yield) {
			return
		}

		if ref.Kind == VDSO {
			yield(runningVDSO(ref))
		}
	}
}

// clientCacheDirs lists the folders in which debuginfod's clients keep what they fetch.
func clientCacheDirs() []string {
	var dirs []string
	if dir := os.Getenv("DEBUGINFOD_CACHE_PATH"); dir != "" {
		dirs = append(dirs, dir)
	}
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "debuginfod_client"))
	}
	return dirs
}
