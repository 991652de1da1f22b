package text

import (
	"fmt"
	"strings"
)

// The layout of a [Page.Row], in bytes.
const (
	labelWidth = 13
	valueWidth = 86
)

// A Page collects lines for a terminal. The zero Page is empty and ready to use.
type Page struct {
	text []byte
}

// Line adds a line, and escapes whatever a recording has put in it.
func (p *Page) Line(line string) {
	p.text = Escape(p.text, strings.TrimRight(line, " "))
	p.text = append(p.text, '\n')
}

// Linef is Line with the formatting of [fmt.Sprintf].
func (p *Page) Linef(format string, args ...any) {
	p.Line(fmt.Sprintf(format, args...))
}

// Row adds a label and a value, or nothing if the value is empty.
// A long value is wrapped at spaces, and goes on under its own start.
func (p *Page) Row(label, value string) {
	for value != "" {
		end := wrapPoint(value)
		p.Linef("%-*s %s", labelWidth, label, value[:end])

		label = ""
		value = strings.TrimLeft(value[end:], " ")
	}
}

// wrapPoint returns how much of a value goes on one line. It never splits a word.
func wrapPoint(value string) int {
	if len(value) <= valueWidth {
		return len(value)
	}
	if space := strings.LastIndexByte(value[:valueWidth], ' '); space > 0 {
		return space
	}
	return len(value)
}

// String returns the lines so far.
func (p *Page) String() string {
	return string(p.text)
}

// List joins the parts that are not empty with commas.
func List(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ", ")
}

// ByteSize returns text such as "812 bytes" or "1.5 MiB".
func ByteSize(n uint64) string {
	const step = 1024
	if n < step {
		return fmt.Sprintf("%d bytes", n)
	}

	size := float64(n)
	for _, unit := range []string{"KiB", "MiB", "GiB"} {
		size /= step
		if size < step {
			return fmt.Sprintf("%.1f %s", size, unit)
		}
	}
	return fmt.Sprintf("%.1f TiB", size/step)
}
