package session

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/replay"
)

func layoutOf(t reflect.Type) []string {
	layout := []string{fmt.Sprint(t.Size())}
	for field := range t.Fields() {
		typeName := strings.NewReplacer("replay.", "", "session.", "").Replace(field.Type.String())
		layout = append(layout, fmt.Sprint(field.Name, " ", typeName, " ", field.Type.Kind(), " at ", field.Offset))
	}
	return layout
}

func TestMapAndObjectHaveTheLayoutOfTheirTwins(t *testing.T) {
	for own, twin := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[Map]():    reflect.TypeFor[replay.Map](),
		reflect.TypeFor[Object](): reflect.TypeFor[replay.Object](),
	} {
		if !slices.Equal(layoutOf(own), layoutOf(twin)) {
			t.Errorf("%v has\n%q\nand %v has\n%q", own, layoutOf(own), twin, layoutOf(twin))
		}
	}
}
