package symbolize

import (
	byteorder "encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
)

// openRegular refuses devices and FIFOs, and with them the files of /proc, which have no size. Reading any could block.
func openRegular(name string) (*os.File, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, openReason(err)
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, errNotRegular
	}

	f, err := os.Open(name)
	if err != nil {
		return nil, openReason(err)
	}
	return f, nil
}

// openReason turns an error of the system into the reason of a Problem, which has no path in it.
func openReason(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errDenied
	}
	return errNotFound
}

// readRegular returns up to 1 GiB of a regular file.
func readRegular(name string) (string, error) {
	const limit = 1 << 30
	f, err := openRegular(name)
	if err != nil {
		return "", err
	}
	defer f.Close()

	var b strings.Builder
	_, err = io.Copy(&b, io.LimitReader(f, limit))
	return b.String(), err
}

// plainText removes a byte-order mark, which a file gets on its way through Windows, and undoes UTF-16.
func plainText(text string) string {
	if rest, ok := strings.CutPrefix(text, "\xfe\xff"); ok {
		return fromUTF16([]byte(rest), byteorder.BigEndian)
	}
	if rest, ok := strings.CutPrefix(text, "\xff\xfe"); ok {
		return fromUTF16([]byte(rest), byteorder.LittleEndian)
	}
	return strings.TrimPrefix(text, "\ufeff")
}

func fromUTF16(b []byte, order byteorder.ByteOrder) string {
	const unitSize = 2
	units := make([]uint16, len(b)/unitSize)
	for i := range units {
		units[i] = order.Uint16(b[i*unitSize:])
	}
	return string(utf16.Decode(units))
}
