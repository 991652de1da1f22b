package replay

import (
	"reflect"

	"github.com/goperfdata/go-perfdata/records"
)

// TrailerOf returns the sample id that ends a kernel record, or nil. Some twenty types have one, under the same name.
func TrailerOf(body records.Body) *records.SampleID {
	// These can be most of a recording, and reflection would take longer than decoding them.
	switch b := body.(type) {
	case *records.Mmap2:
		return &b.SampleID
	case *records.Switch:
		return &b.SampleID
	case *records.SwitchCPUWide:
		return &b.SampleID
	}
	return FieldOf[records.SampleID](body, "SampleID")
}

// FieldOf returns the named field of a record's struct, or nil if it has none.
func FieldOf[T any](body records.Body, name string) *T {
	field := reflect.ValueOf(body).Elem().FieldByName(name)
	if !field.IsValid() {
		return nil
	}
	pointer, _ := reflect.TypeAssert[*T](field.Addr())
	return pointer
}
