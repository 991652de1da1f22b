package debuginfo

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/objfile"
)

// fixture returns a binary of testdata, whose bytes a test may change, and all its addresses.
func fixture(t testing.TB, name string) (*objfile.File, []uint64) {
	f := openObject(t, filepath.Join("testdata", name, "app"))
	return f, textAddresses(f.ELF(), 5000)
}

func sectionOf(t testing.TB, f *objfile.File, name string) []byte {
	data, err := f.Section(name)
	if len(data) == 0 {
		t.Fatalf("no %s: %v", name, err)
	}
	return data
}

func TestCommittedBinariesGiveLLVMsAnswers(t *testing.T) {
	for _, b := range builds {
		if !b.committed {
			continue
		}
		t.Run(b.name, func(t *testing.T) {
			dir := filepath.Join("testdata", b.name)
			want := string(readAll(t, filepath.Join(dir, "answers.txt")))
			f, addresses := fixture(t, b.name)
			d := openData(t, f, dir)

			var group sync.WaitGroup
			for range 4 {
				group.Go(func() {
					if got := listing(addresses, lookupAll(t, d, addresses)); got != want {
						t.Errorf("got\n%s\nwant\n%s", got, want)
					}
				})
			}
			group.Wait()
		})
	}
}

func TestMissingOrForeignFileIsNamedAndLinesRemain(t *testing.T) {
	// These have the names of the files of dwo5, and another compilation's content.
	foreign := t.TempDir()
	for _, name := range []string{"app-a.dwo", "app-b.dwo"} {
		if err := os.WriteFile(filepath.Join(foreign, name), readAll(t, "testdata/dwo4/"+name), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	for _, c := range []struct {
		binary, folder, named string
		cause                 error
	}{
		{binary: "dwz", folder: "testdata", named: "shared", cause: objfile.ErrNotFound},
		{binary: "dwz", folder: "testdata/sup", named: "shared", cause: objfile.ErrMismatch},
		{binary: "dwo5", folder: "testdata", named: "/src/app-", cause: objfile.ErrNotFound},
		{binary: "dwo5", folder: foreign, named: "/src/app-", cause: objfile.ErrMismatch},
		{binary: "dwp5", folder: "testdata/dwp4", named: ".dwp", cause: objfile.ErrMismatch},
	} {
		f, addresses := fixture(t, c.binary)
		whole := lookupAll(t, openData(t, f, "testdata/"+c.binary), addresses)
		i := slices.IndexFunc(whole, func(frames []Frame) bool { return len(frames) > 1 })

		frames, err := openData(t, f, c.folder).Lookup(addresses[i])
		if !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.named) {
			t.Errorf("%+v: error %v", c, err)
		}
		if len(frames) == 0 || frames[0].Line != whole[i][0].Line || frames[0].Name != "" {
			t.Errorf("%+v: got %s, want the line of %s without a name", c, spell(frames), spell(whole[i]))
		}
	}
}

func TestDamageCostsOnlyItsUnit(t *testing.T) {
	f, addresses := fixture(t, "gcc5")
	inSecondUnit := addresses[len(addresses)-1]
	want := spell(lookupAll(t, openData(t, f, ""), []uint64{inSecondUnit})[0])
	if !strings.Contains(want, "b.c") {
		t.Fatalf("%s is not in the second unit", want)
	}

	for _, name := range []string{".debug_info", ".debug_line", ".debug_aranges"} {
		data := sectionOf(t, f, name)
		firstUnitSize := 4 + int(f.ELF().ByteOrder.Uint32(data))
		for i, original := range data[:firstUnitSize] {
			data[i] ^= 0x80
			d := openData(t, f, "")
			_, _ = d.Lookup(addresses[0]) // it must return, with whatever is left
			frames, err := d.Lookup(inSecondUnit)
			if got := spell(frames); got != want || err != nil {
				t.Errorf("%s, byte %d: got %s, %v; want %s", name, i, got, err, want)
			}
			data[i] = original
		}
	}
}

func TestAddressInNoUnitReadsNoneThatArangesCovers(t *testing.T) {
	f, _ := fixture(t, "gcc5")
	d := openData(t, f, "")

	// Leave a gap in the code by taking the last byte off the first range. Its length follows a header and an address.
	const firstAddressAt, firstLengthAt = 16, 24
	order := f.ELF().ByteOrder
	aranges := sectionOf(t, f, ".debug_aranges")
	length := order.Uint64(aranges[firstLengthAt:]) - 1
	order.PutUint64(aranges[firstLengthAt:], length)

	frames, err := d.Lookup(order.Uint64(aranges[firstAddressAt:]) + length)
	if read := len(d.file.units.values); frames != nil || err != nil || read != 0 {
		t.Errorf("got %s, %v after reading %d units; want nothing, from none", spell(frames), err, read)
	}
}

// debug/dwarf never returns from this.
func TestNumberWithoutAnEndIsReported(t *testing.T) {
	f, addresses := fixture(t, "gcc5")
	info := sectionOf(t, f, ".debug_info")
	info[len(info)-1] = 0x80

	frames, err := openData(t, f, "").Lookup(addresses[len(addresses)-1])
	if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "app: .debug_info: offset 0x") {
		t.Errorf("error %v", err)
	}
	if len(frames) == 0 || frames[len(frames)-1].Name != "other" {
		t.Errorf("got %s, want the function other", spell(frames))
	}
}

// FuzzLookup writes bytes over the DWARF of a committed binary or of a file beside it.
func FuzzLookup(f *testing.F) {
	var names []string
	for _, b := range builds {
		if b.committed {
			f.Add(uint8(len(names)), false, uint16(700), []byte{0xff, 0x80})
			f.Add(uint8(len(names)), true, uint16(90), []byte{0x16})
			names = append(names, b.name)
		}
	}

	f.Fuzz(func(t *testing.T, which uint8, inRelated bool, at uint16, patch []byte) {
		damage := func(file *objfile.File) (*objfile.File, error) {
			data := bytes.Clone(file.Bytes())
			copy(data[int(at)%len(data):], patch)
			return objfile.NewFile(file.Name(), data)
		}

		name := names[int(which)%len(names)]
		binary, addresses := fixture(t, name)
		if !inRelated {
			var err error
			binary, err = damage(binary)
			if err != nil {
				return
			}
		}

		d, _ := Open(binary, func(ref objfile.Ref) (*objfile.File, error) {
			file, err := inFolder("testdata/" + name)(ref)
			if err != nil || !inRelated {
				return file, err
			}
			return damage(file)
		})
		for i := 0; i < len(addresses); i += 5 {
			frames, _ := d.Lookup(addresses[i])
			for _, frame := range frames {
				if frame.Line < 0 || frame.StartLine < 0 {
					t.Fatalf("negative line: %+v", frame)
				}
			}
		}
	})
}
