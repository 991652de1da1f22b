package inspect

import (
	"fmt"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// A page collects lines for a terminal.
type page struct{ strings.Builder }

// line adds a line, and escapes whatever the recording has put in it.
func (p *page) line(line string) {
	p.Write(text.Escape(nil, strings.TrimRight(line, " ")))
	p.WriteByte('\n')
}

// row adds a labelled line, wrapped at spaces, unless value is empty.
func (p *page) row(label, value string) {
	const indent, width = 14, 100
	for value != "" {
		end := len(value)
		if space := strings.LastIndexByte(value[:min(end, width-indent)], ' '); end > width-indent && space > 0 {
			end = space
		}
		p.line(fmt.Sprintf("%-*s %s", indent-1, label, value[:end]))
		label, value = "", strings.TrimLeft(value[end:], " ")
	}
}

// list joins the parts that are not empty.
func list(parts ...string) string {
	var kept []string
	for _, p := range parts {
		if p != "" {
			kept = append(kept, p)
		}
	}
	return strings.Join(kept, ", ")
}

func when(ok bool, text string) string {
	if ok {
		return text
	}
	return ""
}

func byteSize(n uint64) string {
	size, unit := float64(n), 0
	for ; size >= 1024 && unit < 4; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.*f %s", min(unit, 1), size, []string{"bytes", "KiB", "MiB", "GiB", "TiB"}[unit])
}
