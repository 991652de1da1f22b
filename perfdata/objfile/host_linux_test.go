package objfile_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// recordedHere returns the Ref that a recording on this machine gives for the file at a path.
func recordedHere(t *testing.T, name string) objfile.Ref {
	var stat unix.Stat_t
	noError(t, unix.Stat(name, &stat))
	var system unix.Utsname
	noError(t, unix.Uname(&system))
	return objfile.Ref{
		Path: name, Major: unix.Major(stat.Dev), Minor: unix.Minor(stat.Dev), Inode: stat.Ino,
		Release: unix.ByteSliceToString(system.Release[:]), Hostname: unix.ByteSliceToString(system.Nodename[:]),
	}
}

func TestHostOpensOnlyRegularFiles(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	noError(t, unix.Mkfifo(fifo, 0o600))

	for _, name := range []string{fifo, dir, os.DevNull} {
		expectRefusal(t, cacheOf(t, objfile.Host()), objfile.Ref{Path: name}, objfile.ErrNotRegular)
	}
	expectRefusal(t, cacheOf(t, objfile.Root(dir)), objfile.Ref{Path: "/fifo"}, objfile.ErrNotRegular)
	expectRefusal(t, cacheOf(t, objfile.Dir(dir)), objfile.Ref{Path: "/fifo", BuildID: firstID}, objfile.ErrNotFound)
}

func TestHostRefusesTheNewFileAtAPath(t *testing.T) {
	dir := t.TempDir()
	old := image{code: "old"}.bytes()
	name := putFile(t, dir, "app", old)
	ref := recordedHere(t, name)
	cache := cacheOf(t, objfile.Host())
	expectContent(t, cache, ref, old)

	upgrade := image{code: "new"}.bytes()
	noError(t, os.Rename(putFile(t, dir, "next", upgrade), name))
	expectRefusal(t, cache, ref, objfile.ErrReplaced)
	expectRefusal(t, cache, objfile.Ref{Path: name + " (deleted)"}, objfile.ErrReplaced)

	// Neither a recording without inodes nor one from another machine can tell.
	expectContent(t, cache, objfile.Ref{Path: name}, upgrade)
	ref.Hostname += "-other"
	expectContent(t, cache, ref, upgrade)
}

func TestHostRefusesABinaryWrittenAfterTheRecording(t *testing.T) {
	data := image{code: "old"}.bytes()
	name := putFile(t, t.TempDir(), "app", data)
	ref := recordedHere(t, name)
	ref.Recorded = time.Now().Add(-time.Hour)
	cache := cacheOf(t, objfile.Host())
	expectRefusal(t, cache, ref, objfile.ErrReplaced)

	// A file from before the recording is taken, and so is one whose time is in the future.
	for _, after := range []time.Duration{-time.Minute, 2 * time.Hour} {
		noError(t, os.Chtimes(name, time.Time{}, ref.Recorded.Add(after)))
		expectContent(t, cache, ref, data)
	}
}

func TestHostRefusesSystemFilesOfAnotherMachine(t *testing.T) {
	cache := cacheOf(t, objfile.Host())
	expectRefusal(t, cache, objfile.Ref{Path: "/usr/lib/libc.so.6", Release: "2.6.0"}, objfile.ErrForeign)

	// A container has the host's release, but its own name and files.
	ref := recordedHere(t, "/bin/sh")
	ref.Hostname += "-container"
	mustOpen(t, cache, ref)
	ref.Inode++
	expectRefusal(t, cache, ref, objfile.ErrForeign)
}

func TestFileThatIsOverwrittenInPlaceIsLoadedAgain(t *testing.T) {
	dir := t.TempDir()
	name := putFile(t, dir, "app", image{id: firstID, symbols: true}.bytes())
	cache := cacheOf(t, objfile.Host())
	noError(t, mustOpen(t, cache, objfile.Ref{Path: name, BuildID: firstID}).Close())

	putFile(t, dir, "app", image{id: secondID, symbols: true}.bytes())
	noError(t, os.Chtimes(name, time.Time{}, time.Now().Add(time.Hour)))
	expectRefusal(t, cache, objfile.Ref{Path: name, BuildID: firstID}, objfile.ErrMismatch)
}

func TestHostHasTheCachesOfPerfAndDebuginfod(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	whole := image{id: firstID, symbols: true}.bytes()
	debug := image{id: firstID, dwarf: true, debugOnly: true}.bytes()
	name := putFile(t, home, "app", image{id: firstID}.bytes())
	putFile(t, home, ".debug/"+firstIDPath+"/elf", whole)
	putFile(t, home, ".cache/debuginfod_client/"+firstID+"/debuginfo", debug)

	cache := cacheOf(t, objfile.Host())
	expectContent(t, cache, objfile.Ref{Path: name, BuildID: firstID}, whole)
	expectContent(t, cache, objfile.Ref{Kind: objfile.Debug, Path: name, BuildID: firstID}, debug)
	expectRefusal(t, cacheOf(t, objfile.HostBuilds()), objfile.Ref{Path: name}, objfile.ErrNotFound)
}

func TestRunningKernelServesOnlyItsOwnRecordings(t *testing.T) {
	cache := cacheOf(t, objfile.Host())
	expectRefusal(t, cache, objfile.Ref{Kind: objfile.Kallsyms, BuildID: firstID}, objfile.ErrOtherBoot)
	expectRefusal(t, cache, objfile.Ref{Kind: objfile.Kallsyms, Release: "2.6.0"}, objfile.ErrOtherBoot)
	expectRefusal(t, cache, objfile.Ref{Kind: objfile.VDSO, Path: "[vdso]", Release: "2.6.0"}, objfile.ErrNotFound)

	testenv.Tool(t, "unshare") // the rest needs a real kernel, whose addresses we may see
	release := recordedHere(t, "/").Release
	if strconv.IntSize == 64 {
		mustOpen(t, cache, objfile.Ref{Kind: objfile.VDSO, Path: "[vdso]", Release: release})
	}
	expectRefusal(t, cache, objfile.Ref{Kind: objfile.VDSO, Path: "[vdso]", BuildID: firstID}, objfile.ErrMismatch)

	ref := objfile.Ref{Kind: objfile.Kallsyms, Release: release}
	for line := range strings.Lines(string(mustOpen(t, cache, ref).Bytes())) {
		if digits, ok := strings.CutSuffix(line, " T _stext\n"); ok {
			ref.Start, _ = strconv.ParseUint(digits, 16, 64)
		}
	}
	ref.Symbol = "_stext"
	if ref.Start == 0 {
		expectRefusal(t, cache, ref, objfile.ErrHidden)
		return
	}
	mustOpen(t, cache, ref)
	ref.Start += 2 << 20
	expectRefusal(t, cache, ref, objfile.ErrOtherBoot)
}

const (
	childVariable    = "OBJFILE_TEST_CHILD"
	containerPerfMap = "1000 10 generated\n"
)

// startChild runs TestChildProcess of a test program until the test ends, and returns its first line.
func startChild(t *testing.T, cmd *exec.Cmd, library string) string {
	cmd.Args = append(cmd.Args, "-test.run=^TestChildProcess$")
	cmd.Env = append(os.Environ(), childVariable+"="+library)
	input, err := cmd.StdinPipe()
	noError(t, err)
	output, err := cmd.StdoutPipe()
	noError(t, err)
	noError(t, cmd.Start())
	t.Cleanup(func() {
		noError(t, input.Close())
		_ = cmd.Wait() // its output has told all
	})

	line, err := bufio.NewReader(output).ReadString('\n')
	noError(t, err)
	return line
}

// TestChildProcess is the recorded process of the tests below. As the first of a
// pid namespace, it gives itself a library and a perf map that the host cannot see.
func TestChildProcess(t *testing.T) {
	library := os.Getenv(childVariable)
	if library == "" {
		return
	}

	var inode uint64
	if os.Getpid() == 1 {
		dir := filepath.Dir(library)
		noError(t, unix.Mount("none", "/tmp", "tmpfs", 0, ""))
		noError(t, os.MkdirAll(dir, 0o755))
		noError(t, unix.Mount("none", dir, "tmpfs", 0, ""))
		putFile(t, "/tmp", "perf-1.map", []byte(containerPerfMap))
		putFile(t, "", library, image{id: firstID, code: "in the container"}.bytes())

		f, err := os.Open(library)
		noError(t, err)
		_, err = unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ, unix.MAP_PRIVATE)
		noError(t, err)
		inode = recordedHere(t, library).Inode
	}

	code, err := unix.Mmap(-1, 0, 1, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON)
	noError(t, err)
	fmt.Printf("%d %p\n", inode, code)
	_, _ = os.Stdin.Read(make([]byte, 1)) // it ends when the parent closes the pipe
}

func TestLiveProcessHasItsDeletedProgram(t *testing.T) {
	testenv.Tool(t, "unshare") // an emulator cannot run a copy of the test
	program, err := os.ReadFile("/proc/self/exe")
	noError(t, err)
	dir := t.TempDir()
	name := putFile(t, dir, "app", program)
	ref := recordedHere(t, name)
	ref.Path += " (deleted)"

	cmd := exec.Command(name)
	startChild(t, cmd, "none")
	noError(t, os.Rename(putFile(t, dir, "next", image{code: "impostor"}.bytes()), name))

	cache := cacheOf(t, objfile.Host())
	ref.PID = int32(cmd.Process.Pid)
	expectContent(t, cache, ref, program)

	ref.PID = int32(os.Getppid()) // as if the pid had gone to another process
	expectRefusal(t, cache, ref, objfile.ErrReplaced)
}

func TestLiveContainerHasItsOwnFiles(t *testing.T) {
	testenv.Tool(t, "unshare") // a machine that has the tools allows namespaces
	name := putFile(t, t.TempDir(), "lib.so", image{id: secondID, code: "on the host"}.bytes())
	cmd := exec.Command("/proc/self/exe")
	cmd.SysProcAttr = &unix.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}

	ref := recordedHere(t, name)
	var code uint64
	_, err := fmt.Sscan(startChild(t, cmd, name), &ref.Inode, &code)
	noError(t, err)
	ref.PID = int32(cmd.Process.Pid)

	cache := cacheOf(t, objfile.Host())
	want := image{id: firstID, code: "in the container"}.bytes()
	expectContent(t, cache, ref, want)
	expectContent(t, cache, objfile.Ref{Path: name, BuildID: firstID, PID: ref.PID}, want)

	perfMap := objfile.Ref{Kind: objfile.PerfMap, PID: ref.PID, Start: code}
	expectContent(t, cache, perfMap, []byte(containerPerfMap))
	perfMap.Start = 0x1000 // the code of an earlier process with that pid
	expectRefusal(t, cache, perfMap, objfile.ErrNotFound)

	ref.PID = 0 // as after its end
	ref.Minor++
	expectRefusal(t, cache, ref, objfile.ErrReplaced)
}

func TestReusedInodeIsToldByItsGeneration(t *testing.T) {
	data := image{}.bytes()
	name := putFile(t, t.TempDir(), "app", data)
	f, err := os.Open(name)
	noError(t, err)
	defer f.Close()

	const getVersion = 0x80087601 // FS_IOC_GETVERSION on amd64 and arm64
	generation, err := unix.IoctlGetUint32(int(f.Fd()), getVersion)
	if err != nil || generation == 0 {
		t.Skip("the file system tells no generations")
	}

	cache := cacheOf(t, objfile.Host())
	ref := recordedHere(t, name)
	ref.Generation = uint64(generation)
	ref.Minor++ // as after a reboot
	expectContent(t, cache, ref, data)

	ref = recordedHere(t, name)
	ref.Generation = uint64(generation) + 1
	expectRefusal(t, cache, ref, objfile.ErrReplaced)
}
