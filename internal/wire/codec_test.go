package wire_test

import (
	"errors"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/wire"
)

func TestFirstFailureSticks(t *testing.T) {
	c := wire.Decoder([]byte{1, 2, 3}, 0, true, nil)
	first, second, third := uint16(9), uint16(9), uint8(9)
	c.U16("first", &first)
	c.U16("second", &second)
	c.U8("third", &third)
	if first != 0x102 || second != 0 || third != 0 || !errors.Is(c.Err(), wire.ErrTruncated) || c.Failure().Field != "second" {
		t.Errorf("got %#x, %d, %d, %v", first, second, third, c.Err())
	}
}

// A caller may encode into a window of a larger buffer, over the record that it replaces.
func TestEncoderWritesOnlyWhatItAppends(t *testing.T) {
	buf, v := []byte("0123456789"), uint16('a'<<8|'b')
	c := wire.Encoder(buf[:1], true, nil)
	if c.U16("v", &v); string(buf) != "0ab3456789" {
		t.Errorf("the buffer is %q", buf)
	}
}
