package firefox

import (
	"encoding/json"
	"io"
	"strconv"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// chunkSize is how much text is written at a time.
const chunkSize = 256 << 10

// An encoder writes JSON piece by piece, since the columns are too long to hold as values.
// Every value is followed by a comma, which the end of its object or array takes back.
// After an error it writes nothing.
type encoder struct {
	out io.Writer
	buf []byte
	err error
}

// flush writes all but the last byte, which may be a comma to take back.
func (e *encoder) flush() {
	last := len(e.buf) - 1
	if e.err == nil {
		_, e.err = e.out.Write(e.buf[:last])
	}
	e.buf = append(e.buf[:0], e.buf[last])
}

func (e *encoder) endValue() {
	e.buf = append(e.buf, ',')
	if len(e.buf) >= chunkSize {
		e.flush()
	}
}

// key begins a member of an object. It returns e, for the call that writes the value.
func (e *encoder) key(name string) *encoder {
	e.buf = text.Quote(e.buf, name)
	e.buf = append(e.buf, ':')
	return e
}

func (e *encoder) object(members func()) { e.enclose('{', members, '}') }

func (e *encoder) array(elements func()) { e.enclose('[', elements, ']') }

func (e *encoder) enclose(opening byte, content func(), closing byte) {
	e.buf = append(e.buf, opening)
	content()

	if last := len(e.buf) - 1; e.buf[last] == ',' {
		e.buf = e.buf[:last]
	}
	e.buf = append(e.buf, closing)
	e.endValue()
}

// table writes an object of columns that all have the given length.
func (e *encoder) table(length int, columns func()) {
	e.object(func() {
		e.key("length").integer(length)
		columns()
	})
}

// column writes a member whose elements are the results of index.
func (e *encoder) column(name string, length int, index func(row int) int) {
	e.key(name).array(func() {
		for row := range length {
			e.index(index(row))
		}
	})
}

// constant writes a member whose elements are all the same JSON text.
func (e *encoder) constant(name string, length int, value string) {
	e.key(name).array(func() {
		for range length {
			e.raw(value)
		}
	})
}

// raw writes text that is JSON already.
func (e *encoder) raw(value string) {
	e.buf = append(e.buf, value...)
	e.endValue()
}

func (e *encoder) marshal(value any) {
	encoded, err := json.Marshal(value)
	if e.err == nil {
		e.err = err
	}
	e.raw(string(encoded))
}

func (e *encoder) string(s string) {
	e.buf = text.Quote(e.buf, s)
	e.endValue()
}

func (e *encoder) integer(n int) {
	e.buf = strconv.AppendInt(e.buf, int64(n), 10)
	e.endValue()
}

func (e *encoder) count(n uint64) {
	e.buf = strconv.AppendUint(e.buf, n, 10)
	e.endValue()
}

// index writes none as null.
func (e *encoder) index(n int) {
	if n == none {
		e.raw("null")
		return
	}
	e.integer(n)
}

// millis writes nanoseconds as milliseconds. The exponent is exact, and spares a division.
func (e *encoder) millis(nanos uint64) {
	e.buf = strconv.AppendUint(e.buf, nanos, 10)
	e.raw("e-6")
}
