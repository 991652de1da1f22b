package features_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	w "github.com/goperfdata/go-perfdata/internal/testkit/wiretest"
)

// checkLaws checks what holds for any bytes, and the round trips of those that decode.
func checkLaws(t *testing.T, s features.Set, id features.ID) {
	t.Helper()
	sec, _ := s.Section(id)
	text, assembled := s.AppendLossless(nil, id), s
	assembled.Delete(id)
	if _, err := assembled.Assemble(text, sec.ByteOrder); err != nil || !bytes.Equal(stored(assembled, id), sec.Data) {
		t.Fatalf("%x: %s assembles to %x, %v", sec.Data, text, stored(assembled, id), err)
	}
	value, err := s.Decode(id)
	if err != nil {
		if _, ok := errors.AsType[*header.FormatError](err); !ok || !errors.Is(err, header.ErrCorrupt) && !errors.Is(err, header.ErrTruncated) {
			t.Fatalf("%x: error without a place or cause: %v", sec.Data, err)
		}
		return
	}
	if object := features.AppendJSON(nil, value); !json.Valid(object) {
		t.Fatalf("not JSON: %s", object)
	}
	if err := s.Patch(value); err != nil || !bytes.Equal(stored(s, id), sec.Data) || bytes.Contains(text, []byte(`"undecoded":`)) {
		t.Fatalf("%x: patched to %x, %v; text %s", sec.Data, stored(s, id), err, text)
	}
	if err := s.Put(value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if again, err := s.Decode(id); err != nil || !reflect.DeepEqual(again, value) {
		t.Fatalf("%s: canonical form decodes to %+v, %v; want %+v", text, again, err, value)
	}
}

func FuzzFeature(f *testing.F) {
	for _, order := range w.Orders {
		for _, c := range canonical {
			f.Add(uint8(c.id), uint8(order), w.Bytes(order, c.bytes))
		}
		for _, c := range odd {
			f.Add(uint8(c.id), uint8(order), w.Bytes(order, c.bytes))
		}
		f.Add(uint8(132), uint8(order), w.Bytes(order, u32(len(elfMessage)), elfMessage, u32(len(dexMessage)), dexMessage))
	}
	f.Fuzz(func(t *testing.T, id, options uint8, data []byte) {
		s := setOf(header.ByteOrder(options&1), features.ID(id), data)
		if options&2 != 0 && id != 7 {
			s.Delete(features.IDNrCPUs)
		}
		checkLaws(t, s, features.ID(id))
		if _, err := s.EmbeddedFiles(); err != nil && !errors.Is(err, header.ErrCorrupt) && !errors.Is(err, header.ErrTruncated) {
			t.Fatal(err)
		}
	})
}
