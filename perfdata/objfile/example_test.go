package objfile_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// A memorySource has files by build id. A real one might read a bucket or a database.
type memorySource map[string][]byte

func (s memorySource) Open(_ context.Context, ref objfile.Ref) (objfile.Blob, error) {
	data, ok := s[ref.BuildID]
	if !ok {
		return nil, objfile.ErrNotFound
	}
	return objfile.NewBlob("store/"+ref.BuildID, data), nil
}

// A source of your own needs one method. The cache checks what it returns.
func ExampleSource() {
	server := image{id: "c0ffee01", symbols: true}.bytes() // an ELF file with that build id
	store := memorySource{"c0ffee01": server, "c0ffee02": server}

	cache := objfile.NewCache(store, nil)
	defer cache.Close()
	ctx := context.Background()

	file, err := cache.Open(ctx, objfile.Ref{Path: "/srv/server", BuildID: "c0ffee01"})
	if err != nil {
		log.Print(err)
		return
	}
	defer file.Close()
	address, _ := file.Address(0xd0)
	fmt.Printf("%s: offset 0xd0 is at %#x\n", file.Name(), address)

	_, err = cache.Open(ctx, objfile.Ref{Path: "/srv/server", BuildID: "c0ffee02"})
	fmt.Println(err, errors.Is(err, objfile.ErrMismatch))
	// Output:
	// store/c0ffee01: offset 0xd0 is at 0x4000d0
	// build id mismatch true
}
