package cfi

// A Simple is an expression that adds a number to a register, and may load the word at that address.
type Simple struct {
	Reg    int
	Offset int64
	Loads  bool
}

// ParseSimple recognizes DW_OP_bregN with an offset of one byte, alone or followed by DW_OP_deref.
func ParseSimple(expr []byte) (Simple, bool) {
	const size = 2 // of the operation and its offset

	if len(expr) < size || expr[0] < opBreg0 || expr[0] > opBreg31 || expr[1]&lebMore != 0 {
		return Simple{}, false
	}

	rest := expr[size:]
	simple := Simple{
		Reg:    int(expr[0] - opBreg0),
		Offset: extendSign(uint64(expr[1]), lebBits),
		Loads:  len(rest) == 1 && rest[0] == opDeref,
	}
	return simple, len(rest) == 0 || simple.Loads
}
