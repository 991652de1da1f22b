// Package jittest builds jitdumps for tests, from the layouts in perf's jitdump specification.
package jittest

import "encoding/binary"

// A Dump is a jitdump that records are appended to.
type Dump struct {
	Bytes []byte
	order binary.AppendByteOrder
	pid   uint32
}

// A Row is a row of a line table.
type Row struct {
	Address uint64
	Line    uint32
	File    string
}

// Options fill in the header.
type Options struct {
	BigEndian bool
	Cycles    bool // sets JITDUMP_FLAGS_ARCH_TIMESTAMP
	V8        bool // sets the padding as V8 does
}

// New starts the dump of a process.
func New(pid uint32, opts Options) *Dump {
	const magic, version, size, x86 = 0x4a695444, 1, 40, 62

	d := &Dump{order: binary.LittleEndian, pid: pid}
	if opts.BigEndian {
		d.order = binary.BigEndian
	}
	var padding uint32
	if opts.V8 {
		padding = 0xdeadbeef
	}
	var flags uint64
	if opts.Cycles {
		flags = 1
	}

	d.Bytes = d.append32(nil, magic, version, size, x86, padding, pid)
	d.Bytes = d.append64(d.Bytes, 0, flags)
	return d
}

func (d *Dump) append32(b []byte, values ...uint32) []byte {
	for _, v := range values {
		b = d.order.AppendUint32(b, v)
	}
	return b
}

func (d *Dump) append64(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = d.order.AppendUint64(b, v)
	}
	return b
}

// Record appends a record of any type.
func (d *Dump) Record(kind uint32, time uint64, body []byte) *Dump {
	const prefixSize = 16
	d.Bytes = d.append32(d.Bytes, kind, uint32(prefixSize+len(body)))
	d.Bytes = d.append64(d.Bytes, time)
	d.Bytes = append(d.Bytes, body...)
	return d
}

// Load appends a JIT_CODE_LOAD record, whose code is all 0x90. Its index is its time.
func (d *Dump) Load(time, address, size uint64, name string) *Dump {
	body := d.append32(nil, d.pid, d.pid)
	body = d.append64(body, address, address, size, time)
	body = append(body, name+"\x00"...)
	for range size {
		body = append(body, 0x90)
	}
	return d.Record(0, time, body)
}

// Move appends a JIT_CODE_MOVE record for the code that was loaded at loadTime.
func (d *Dump) Move(time, from, to, size, loadTime uint64) *Dump {
	body := d.append32(nil, d.pid, d.pid)
	return d.Record(1, time, d.append64(body, to, from, to, size, loadTime))
}

// Lines appends a JIT_CODE_DEBUG_INFO record.
func (d *Dump) Lines(address uint64, rows ...Row) *Dump {
	body := d.append64(nil, address, uint64(len(rows)))
	for _, row := range rows {
		body = d.append64(body, row.Address)
		body = d.append32(body, row.Line, 0)
		body = append(body, row.File+"\x00"...)
	}
	return d.Record(2, 0, body)
}

// Close appends a JIT_CODE_CLOSE record.
func (d *Dump) Close(time uint64) *Dump { return d.Record(3, time, nil) }

// Unwinding appends a JIT_CODE_UNWINDING_INFO record.
func (d *Dump) Unwinding(frame, header string) *Dump {
	size := uint64(len(frame) + len(header))
	body := d.append64(nil, size, uint64(len(header)), size)
	return d.Record(4, 0, append(body, frame+header...))
}
