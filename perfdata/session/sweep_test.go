package session_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
)

// A recording hits a stub or a function's last bytes by luck alone. These samples are all over the code.
func TestEveryPartOfALibraryHasPerfsName(t *testing.T) {
	testenv.Perf(t, "7.3")
	for _, name := range []string{"libc.so.6", "libstdc++.so.6"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, err := filepath.EvalSymlinks(strings.TrimSpace(testenv.Output(t, exec.Command(testenv.Tool(t, "gcc"), "-print-file-name="+name))))
			if err != nil {
				t.Fatal(err)
			}
			library, err := elf.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer library.Close()
			const base, stride = 0x7f0000000000, 15 // a stub has 16 bytes
			all := bodies{comm(1, 7, 7, "sweep")}
			for _, p := range library.Progs {
				if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 {
					all = append(all, mmap(1, 7, base+p.Vaddr, p.Filesz, p.Off, path))
					for at := p.Vaddr; at < p.Vaddr+p.Filesz; at += stride {
						all = append(all, sample(1+at, 7, 7, base+at))
					}
				}
			}
			recording := filepath.Join(t.TempDir(), "perf.data")
			if err := os.WriteFile(recording, marshal(t, clock(0), nil, all), 0o600); err != nil {
				t.Fatal(err)
			}
			f := open(t, recording)
			perf, err := perfRows(t, "7.3", recording, f.Meta().Events)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, ownRows(t, f, true), perf)
		})
	}
}
