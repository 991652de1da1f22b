package perfscript

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// Offsets in the kernel's struct bpf_prog_info. perf replaces its pointers by offsets in the program's data.
const (
	progInfoID           = 4
	progInfoName         = 64
	progInfoAddressCount = 104
	progInfoLengthCount  = 108
	progInfoAddresses    = 112
	progInfoLengths      = 120
	progInfoBTF          = 128
	progInfoFuncSize     = 132
	progInfoFuncs        = 136
	progInfoFuncCount    = 144
	progInfoTagCount     = 180
	progInfoTags         = 184
)

// The sizes of a program's name, and of the elements of its arrays.
const (
	progNameSize    = 16
	progAddressSize = 8
	progLengthSize  = 4
	progTagSize     = 8
	progFuncSize    = 8 // struct bpf_func_info: an instruction, and the BTF type of the function that starts there
	progFuncType    = 4 // the offset of that type
)

// progNeededArrays are the bits of [features.BPFProgram.Arrays] for addresses, lengths and tags.
const progNeededArrays = 1<<3 | 1<<4 | 1<<8

// A bpfStruct reads the fields of a structure of the kernel. What lies beyond its end is zero.
type bpfStruct struct {
	data  []byte
	order header.ByteOrder
}

func (s bpfStruct) slice(offset, size uint64) []byte {
	if end := uint64(len(s.data)); offset > end || size > end-offset {
		return make([]byte, size)
	}
	return s.data[offset : offset+size]
}

func (s bpfStruct) u32(offset uint64) uint64 { return uint64(s.order.Uint32(s.slice(offset, 4))) }

func (s bpfStruct) u64(offset uint64) uint64 { return s.order.Uint64(s.slice(offset, 8)) }

// text returns the string at an offset, which ends at a NUL or after limit bytes.
func (s bpfStruct) text(offset, limit uint64) string {
	rest := s.data[min(offset, uint64(len(s.data))):]
	text, _, _ := bytes.Cut(rest[:min(limit, uint64(len(rest)))], []byte{0})
	return string(text)
}

// A bpfProgram is one entry of BPF_PROG_INFO.
type bpfProgram struct {
	info, data bpfStruct
	arrays     uint64
}

func (p *bpfProgram) id() uint64 { return p.info.u32(progInfoID) }

// bpfProgramLines lists the programs by id, each with its functions.
func bpfProgramLines(f *features.BPFProgInfo, meta perfdata.Meta) string {
	if len(f.Programs) == 0 {
		return "# bpf_prog_info empty\n"
	}

	var programs []bpfProgram
	for _, stored := range f.Programs {
		programs = append(programs, bpfProgram{
			info:   bpfStruct{data: stored.Info, order: meta.ByteOrder},
			data:   bpfStruct{data: stored.Data, order: meta.ByteOrder},
			arrays: stored.Arrays,
		})
	}
	slices.SortStableFunc(programs, func(a, b bpfProgram) int { return cmp.Compare(a.id(), b.id()) })

	// Without BTF, the functions have plainer names.
	var stored features.BPFBTF
	types := make(map[uint64]*btfTypes)
	if meta.Features.Get(&stored) == nil {
		for _, object := range stored.Objects {
			types[uint64(object.ID)] = indexBTF(bpfStruct{data: object.Data, order: meta.ByteOrder})
		}
	}

	var lines strings.Builder
	for _, program := range programs {
		program.writeLines(&lines, types[program.info.u32(progInfoBTF)])
	}
	return lines.String()
}

// writeLines leaves out a program whose arrays are missing or do not match, as perf does. types may be nil.
func (p *bpfProgram) writeLines(lines *strings.Builder, types *btfTypes) {
	count := p.info.u32(progInfoAddressCount)
	countsAgree := count == p.info.u32(progInfoLengthCount) && count == p.info.u32(progInfoTagCount)
	fits := count*progAddressSize <= uint64(len(p.data.data))
	if !countsAgree || !fits || p.arrays&progNeededArrays != progNeededArrays {
		return
	}

	if count == 1 {
		fmt.Fprintf(lines, "# bpf_prog_info %d: %s\n", p.id(), p.describeFunction(0, types))
		return
	}
	fmt.Fprintf(lines, "# bpf_prog_info %d:\n", p.id())
	for i := range count {
		fmt.Fprintf(lines, "# \tsub_prog %d: %s\n", i, p.describeFunction(i, types))
	}
}

func (p *bpfProgram) describeFunction(i uint64, types *btfTypes) string {
	tag := p.data.slice(p.info.u64(progInfoTags)+i*progTagSize, progTagSize)
	address := p.data.u64(p.info.u64(progInfoAddresses) + i*progAddressSize)
	length := p.data.u32(p.info.u64(progInfoLengths) + i*progLengthSize)

	name := p.functionName(i, types)
	if name != "" {
		name = "_" + name
	}
	return fmt.Sprintf("bpf_prog_%x%s addr %#x size %d", tag, name, address, length)
}

func (p *bpfProgram) functionName(i uint64, types *btfTypes) string {
	stride := p.info.u32(progInfoFuncSize)
	switch {
	case types != nil && stride >= progFuncSize && i < p.info.u32(progInfoFuncCount):
		return types.name(p.data.u32(p.info.u64(progInfoFuncs) + i*stride + progFuncType))
	case p.info.u32(progInfoAddressCount) == 1:
		return p.info.text(progInfoName, progNameSize)
	}
	return "F" // the kernel's name for a function that has none
}

func btfLines(f *features.BPFBTF, _ perfdata.Meta) string {
	if len(f.Objects) == 0 {
		return "# btf info empty\n"
	}

	var ids []uint32
	for _, object := range f.Objects {
		ids = append(ids, object.ID)
	}
	slices.Sort(ids)

	var lines strings.Builder
	for _, id := range slices.Compact(ids) {
		fmt.Fprintf(&lines, "# btf info of id %d\n", id)
	}
	return lines.String()
}

// The layout of BTF: offsets in struct btf_header, and then struct btf_type.
const (
	btfHeaderSize = 4
	btfTypesStart = 8
	btfTypesSize  = 12
	btfNamesStart = 16

	btfTypeSize   = 12
	btfTypeInfo   = 4
	btfKindShift  = 24
	btfKindMask   = 0x1f
	btfMemberMask = 0xffff

	btfMaxName = 512 // KSYM_NAME_LEN
)

// btfTrailers says, by kind, how many bytes follow a type: once, and for each of its members.
var btfTrailers = map[uint64]struct{ once, perMember uint64 }{
	1:  {once: 4},       // INT
	3:  {once: 12},      // ARRAY
	4:  {perMember: 12}, // STRUCT
	5:  {perMember: 12}, // UNION
	6:  {perMember: 8},  // ENUM
	13: {perMember: 8},  // FUNC_PROTO
	14: {once: 4},       // VAR
	15: {perMember: 12}, // DATASEC
	17: {once: 4},       // DECL_TAG
	19: {perMember: 12}, // ENUM64
}

// btfTypes has the names of the types in a BTF object.
type btfTypes struct {
	object bpfStruct
	names  []uint64 // offsets in the object; the first is of type 1
}

// indexBTF walks the types, which differ in size and are numbered by their order.
func indexBTF(object bpfStruct) *btfTypes {
	body := object.u32(btfHeaderSize)
	names := body + object.u32(btfNamesStart)
	at := body + object.u32(btfTypesStart)
	end := min(at+object.u32(btfTypesSize), uint64(len(object.data)))

	types := &btfTypes{object: object}
	for at+btfTypeSize <= end {
		types.names = append(types.names, names+object.u32(at))

		info := object.u32(at + btfTypeInfo)
		trailer := btfTrailers[info>>btfKindShift&btfKindMask]
		at += btfTypeSize + trailer.once + trailer.perMember*(info&btfMemberMask)
	}
	return types
}

func (t *btfTypes) name(id uint64) string {
	if id == 0 || id > uint64(len(t.names)) {
		return ""
	}
	return t.object.text(t.names[id-1], btfMaxName)
}
