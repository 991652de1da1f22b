package tracefmt

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// The sizes of what the extensions of %p point to.
const (
	ipv4Size = 4
	ipv6Size = 16
	macSize  = 6
	uuidSize = 16
)

// printPointer prints %p with the kernel's extensions, from offset start of the output.
// The first letter of an extension says what is pointed to, and the others are options.
func (e *evaluator) printPointer(extension string, width int, v operand, start int, kernel Names) {
	if v.hasBytes && len(e.out) > start {
		e.fail() // v is the text of a helper
		return
	}

	e.out = e.out[:start]
	var kind byte
	options := extension
	if extension != "" {
		kind = extension[0]
		options = extension[1:]
	}
	if !v.hasBytes {
		e.printAddress(kind, v.bits, kernel)
		return
	}

	switch kind {
	case 'I', 'i':
		e.printIP(v, kind == 'i', options)
	case 'M', 'm':
		e.printMAC(e.leading(v, macSize, 1), kind == 'm', options)
	case 'U':
		e.printUUID(e.leading(v, uuidSize, 1), options)
	case 'h':
		const maxBytes = 64
		b := e.leading(v, uint64(min(width, maxBytes)), 1)
		e.out = appendHexBytes(e.out, b, hexSeparator(options))
	case 'b':
		count := min(width, 8*len(v.bytes))
		if options == "l" {
			e.printBitList(v.bytes, count)
		} else {
			e.printBitmask(v.bytes, count)
		}
	case 'a':
		e.printPhysicalAddress(v.bytes)
	default:
		e.fail()
	}
}

// printAddress prints a pointer whose target is not in the sample.
func (e *evaluator) printAddress(kind byte, addr uint64, kernel Names) {
	long := integer{size: e.machine.longSize, signed: true}

	switch kind {
	case 'S', 'F', 'B', 's', 'f':
		withOffset := kind != 's' && kind != 'f'
		e.printSymbol(long.unsigned(addr), withOffset, kernel)
		return
	case 'e':
		const maxErrno = 4095
		errno := -int64(long.wrap(addr))
		if 0 < errno && errno <= maxErrno {
			e.printErrno(int(errno))
			return
		}
	}

	if addr == 0 {
		e.out = append(e.out, "(nil)"...)
		return
	}
	e.out = appendHexNumber(e.out, addr)
}

func (e *evaluator) printSymbol(addr uint64, withOffset bool, kernel Names) {
	var name string
	var offset uint64
	if kernel != nil {
		name, offset = kernel.KernelSymbol(addr)
	}
	if name == "" {
		e.out = appendHexNumber(e.out, addr)
		return
	}

	e.out = append(e.out, name...)
	if withOffset {
		e.out = append(e.out, '+')
		e.out = appendHexNumber(e.out, offset)
	}
}

// errnoNames starts at 1, and ends where architectures begin to differ.
var errnoNames = [...]string{
	"EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF", "ECHILD", "EAGAIN", "ENOMEM",
	"EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV", "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE",
	"EMFILE", "ENOTTY", "ETXTBSY", "EFBIG", "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE",
}

func (e *evaluator) printErrno(errno int) {
	e.out = append(e.out, '-')
	if errno <= len(errnoNames) {
		e.out = append(e.out, errnoNames[errno-1]...)
	} else {
		e.out = strconv.AppendInt(e.out, int64(errno), 10)
	}
}

func (e *evaluator) printPhysicalAddress(b []byte) {
	if !isIntegerSize(len(b)) {
		e.fail()
		return
	}
	e.out = append(e.out, "0x"...)
	e.out = appendDigits(e.out, e.load(b), 16, 2*len(b))
}

func hexSeparator(options string) string {
	switch options {
	case "C":
		return ":"
	case "D":
		return "-"
	case "N":
		return ""
	}
	return " "
}

func (e *evaluator) printMAC(b []byte, bare bool, options string) {
	var mac [macSize]byte
	copy(mac[:], b)
	if options == "R" {
		slices.Reverse(mac[:])
	}

	separator := ":"
	if bare {
		separator = ""
	} else if options == "F" {
		separator = "-"
	}
	e.out = appendHexBytes(e.out, mac[:], separator)
}

func (e *evaluator) printUUID(b []byte, options string) {
	const numberGroups = 3 // the first groups are numbers, which have a byte order
	var uuid [uuidSize]byte
	copy(uuid[:], b)

	start := len(e.out)
	rest := uuid[:]
	for i, size := range [...]int{4, 2, 2, 2, 6} {
		if i > 0 {
			e.out = append(e.out, '-')
		}
		if i < numberGroups && strings.ContainsAny(options, "lL") {
			slices.Reverse(rest[:size])
		}
		e.out = appendHexBytes(e.out, rest[:size], "")
		rest = rest[size:]
	}

	if strings.ContainsAny(options, "BL") {
		toUpper(e.out[start:])
	}
}

// printIP prints %pI4, %pI6 or %pIS. The forms with a small i have a fixed width.
func (e *evaluator) printIP(v operand, fixed bool, options string) {
	switch {
	case strings.HasPrefix(options, "4"):
		e.printIPv4(e.leading(v, ipv4Size, 1), fixed, options)
	case strings.HasPrefix(options, "6"):
		e.printIPv6(e.leading(v, ipv6Size, 1), fixed, options)
	case strings.HasPrefix(options, "S"):
		e.printSocketAddress(v, fixed, options)
	default:
		e.fail()
	}
}

func (e *evaluator) printIPv4(b []byte, fixed bool, options string) {
	var addr [ipv4Size]byte
	copy(addr[:], b)
	inHostOrder := strings.Contains(options, "h")
	if strings.Contains(options, "l") || (inHostOrder && !e.machine.bigEndian()) {
		slices.Reverse(addr[:])
	}

	digits := 1
	if fixed {
		digits = 3
	}
	for i, part := range addr {
		if i > 0 {
			e.out = append(e.out, '.')
		}
		e.out = appendDigits(e.out, uint64(part), 10, digits)
	}
}

func (e *evaluator) printIPv6(b []byte, fixed bool, options string) {
	var addr [ipv6Size]byte
	copy(addr[:], b)

	switch {
	case fixed:
		e.out = appendHexBytes(e.out, addr[:], "")
	case strings.Contains(options, "c"):
		e.out = netip.AddrFrom16(addr).AppendTo(e.out)
	default:
		for at := 0; at < ipv6Size; at += 2 {
			if at > 0 {
				e.out = append(e.out, ':')
			}
			e.out = appendHexBytes(e.out, addr[at:at+2], "")
		}
	}
}

// printSocketAddress prints a struct sockaddr_in or sockaddr_in6, and like perf nothing for another family.
func (e *evaluator) printSocketAddress(v operand, fixed bool, options string) {
	const (
		familyIPv4 = 2
		familyIPv6 = 10

		portOffset = 2
		ipv4Offset = 4
		ipv6Offset = 8
	)
	b := e.elements(v, ipv4Offset+ipv4Size, 1)
	if e.failed {
		return
	}

	hasPort := strings.Contains(options, "p")
	switch e.load(b[:portOffset]) {
	case familyIPv4:
		e.printIPv4(b[ipv4Offset:], fixed, options)
	case familyIPv6:
		e.elements(v, ipv6Offset+ipv6Size, 1)
		if hasPort {
			e.out = append(e.out, '[')
		}
		e.printIPv6(b[ipv6Offset:], fixed, options)
		if hasPort {
			e.out = append(e.out, ']')
		}
	default:
		return
	}

	if hasPort {
		e.out = append(e.out, ':')
		e.out = strconv.AppendUint(e.out, uint64(binary.BigEndian.Uint16(b[portOffset:])), 10)
	}
}
