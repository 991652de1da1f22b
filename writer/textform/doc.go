// Package textform turns a recording into JSON Lines and back.
//
// [Disassemble] writes every field by name, with slack and unknown bytes as
// hex, and [Assemble] gives the same bytes back. Written by hand, a fixture
// needs only the fields that matter:
//
//	{"perfdata": 1}
//	{"event": "cpu-clock"}
//	{"type": "COMM", "pid": 7, "comm": "demo"}
//	{"type": "SAMPLE", "pid": 7, "ip": "0x401000", "time": 1000, "period": 1}
//
// docs/text-form.md is the reference.
package textform
