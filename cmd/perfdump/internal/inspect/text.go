package inspect

import "github.com/goperfdata/go-perfdata/internal/text"

// A page is a [text.Page] under the names that stats.go uses.
type page struct{ text.Page }

func (p *page) line(line string)        { p.Line(line) }
func (p *page) row(label, value string) { p.Row(label, value) }

// when returns a phrase if it applies, and otherwise "", which rows and lists leave out.
func when(applies bool, phrase string) string {
	if applies {
		return phrase
	}
	return ""
}
