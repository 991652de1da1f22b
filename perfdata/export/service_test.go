package export_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
	"github.com/goperfdata/go-perfdata/perfdata/objfile"
	"github.com/goperfdata/go-perfdata/records"
	"github.com/goperfdata/go-perfdata/writer"
)

// The folder has lib.so with this build id. nm shows the function private at 0x400, and public at 0x42b.
const (
	binariesFolder = "../symbolize/testdata/elf/known-id"
	libraryID      = "0123456789abcdef0123456789abcdef01234567"
	privateOffset  = 0x400
	publicOffset   = 0x42b
)

// recordingOf returns a recording of one event with callchains.
func recordingOf(bodies ...records.Body) []byte {
	attr := header.Attr{SamplePeriod: 1, SampleType: header.SampleIP | header.SampleTID | header.SampleCallchain}
	data, err := writer.Marshal(perfdata.Meta{Events: []header.Event{{Name: "cycles", Attr: attr}}}, nil, bodies...)
	if err != nil {
		panic(err)
	}
	return data
}

// libraryMap maps lib.so into a process, under any path.
func libraryMap(pid int32, start uint64, path string) *records.Mmap2 {
	id, err := hex.DecodeString(libraryID)
	if err != nil {
		panic(err)
	}
	return &records.Mmap2{
		Misc: records.ModeUser | records.MiscMmapBuildID, PID: pid, TID: pid,
		Addr: start, Len: 0x1000, Prot: 5, BuildID: id, Filename: []byte(path),
	}
}

// userSample has a stack of addresses, innermost first.
func userSample(pid int32, stack ...uint64) *records.Sample {
	chain := append(records.Callchain{uint64(records.ContextUser)}, stack...)
	return &records.Sample{Misc: records.ModeUser, PID: pid, TID: pid, IP: stack[0], Callchain: chain}
}

// recordingOfLibrary has samples in private, called by public.
func recordingOfLibrary(path string, samples int) []byte {
	const start = 0x7f0000000000
	bodies := []records.Body{libraryMap(7, start, path)}
	for range samples {
		bodies = append(bodies, userSample(7, start+privateOffset+1, start+publicOffset+2))
	}
	return recordingOf(bodies...)
}

func upload(server *httptest.Server, data []byte) string {
	response, err := server.Client().Post(server.URL, "application/octet-stream", bytes.NewReader(data))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return describeResponse(response)
}

// The race detector judges this test too. With the smallest cache, files are closed while others look for them.
func TestConcurrentUploadsShareOneCache(t *testing.T) {
	for _, opts := range []*objfile.CacheOptions{nil, {MaxBytes: 1}} {
		files := objfile.NewCache(objfile.Dir(binariesFolder), opts)
		service := &pprofService{files: files, tempDir: t.TempDir()}
		server := httptest.NewServer(service)

		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				data := recordingOfLibrary(fmt.Sprintf("/container%d/lib.so", client), client+1)
				for round := range 5 {
					// A conversion that is given up at any point costs the others nothing.
					ctx := &expiringContext{Context: context.Background()}
					ctx.looksLeft.Store(int64(5*client + round))
					_ = service.convert(ctx, new(bytes.Buffer), bytes.NewReader(data))

					equal(t, "answer", upload(server, data), fmt.Sprintf("200 OK\n%d private public\n", client+1))
				}
			})
		}
		clients.Wait()
		server.Close()
		check(t, files.Close())

		left, err := os.ReadDir(service.tempDir)
		check(t, err)
		equal(t, "temporary files", len(left), 0)
	}
}

func TestAnUploadGetsNoNamesFromAPathOfTheServer(t *testing.T) {
	onServer, err := filepath.Abs(filepath.Join(binariesFolder, "lib.so"))
	check(t, err)
	files := objfile.NewCache(objfile.Dir(t.TempDir()), nil)
	defer files.Close()
	server := httptest.NewServer(&pprofService{files: files})
	defer server.Close()

	equal(t, "answer", upload(server, recordingOfLibrary(onServer, 1)), "200 OK\n1\n")
}
