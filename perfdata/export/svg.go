package export

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/internal/text"
)

// The measures of an SVG, in pixels.
const (
	svgWidth     = 1200
	svgMargin    = 10
	svgInner     = svgWidth - 2*svgMargin
	svgRow       = 18
	svgBaseline  = 13  // from the top of a row
	svgPadding   = 3   // beside a label
	svgLetter    = 7.3 // the width of a letter, in a monospace font of 12 pixels
	svgNarrowest = 0.2 // of the frames that are drawn
)

// fewestLetters is the length of the shortest label that is worth drawing.
const fewestLetters = 4

// An svgSpan is the stacks that pass through a frame.
type svgSpan struct {
	stacks []foldedStack
	before []foldedStack // those of the earlier profile, in a differential graph
}

// An svgDrawing is the body of an SVG while it is drawn.
type svgDrawing struct {
	data    *flameData
	body    bytes.Buffer
	all     svgSpan
	share   func([]foldedStack) float64
	before  func([]foldedStack) float64 // the share in the earlier profile
	top     int                         // the row of the threads
	rows    int                         // in use so far
	omitted bool                        // a frame was too narrow to draw
}

// WriteSVG writes a picture without a script, for reports. It shows the first of [Profile.Events],
// is 1200 pixels wide, and says so if it leaves out frames that are narrower than a fifth of a pixel.
func (g FlameGraph) WriteSVG(w io.Writer) error {
	watch := g.Profile.newWatch()
	data, err := g.data(watch)
	if err != nil {
		return err
	}

	event := data.Events[0]
	d := &svgDrawing{data: data, all: svgSpan{stacks: event.Stacks}}
	if data.Differential {
		d.all.before = data.Events[1].Stacks
	}
	d.share = shareOf(d.all.stacks)
	d.before = shareOf(d.all.before)

	samples, _ := sumStacks(event.Stacks)
	d.paragraph(data.Title)
	d.paragraph(fmt.Sprintf("%s, samples: %d", event.Name, samples))
	if data.Differential {
		d.paragraph("Widths are those of the later profile. Red frames gained share, and blue ones lost it.")
	}
	d.paragraph(event.Note)

	d.top = d.rows
	d.callees(d.all, 0, svgMargin)

	if d.omitted {
		d.paragraph("Frames that are narrower than a fifth of a pixel are left out.")
	}
	for _, warning := range data.Warnings {
		d.paragraph(warning)
	}

	const document = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d"` +
		` font-family="monospace" font-size="12">` + "\n" +
		`<rect width="100%%" height="100%%" fill="#fff"/>` + "\n%[3]s</svg>\n"
	_, err = fmt.Fprintf(watch.Writer(w), document, svgWidth, d.rows*svgRow+2*svgMargin, d.body.Bytes())
	return err
}

func sumStacks(stacks []foldedStack) (samples, period uint64) {
	for _, s := range stacks {
		samples += s.samples
		period += s.period
	}
	return samples, period
}

// shareOf returns a function that weighs some of the stacks against all: by period, or by samples if they have none.
func shareOf(all []foldedStack) func([]foldedStack) float64 {
	allSamples, allPeriod := sumStacks(all)
	return func(some []foldedStack) float64 {
		samples, period := sumStacks(some)
		if allPeriod > 0 {
			return float64(period) / float64(allPeriod)
		}
		return float64(samples) / float64(max(1, allSamples))
	}
}

// paragraph adds rows of text below all that is drawn.
func (d *svgDrawing) paragraph(words string) {
	lettersInRow := int(math.Floor(svgInner / svgLetter))
	for line := range strings.Lines(words) {
		for row := range slices.Chunk([]rune(strings.TrimSuffix(line, "\n")), lettersInRow) {
			d.text(svgMargin, d.rows, string(row))
			d.rows++
		}
	}
}

func (d *svgDrawing) text(x float64, row int, words string) {
	fmt.Fprintf(&d.body, `<text x="%.1f" y="%d">%s</text>`+"\n", x, svgMargin+row*svgRow+svgBaseline, svgEscape(words))
}

// svgEscape also replaces the characters that XML does not allow.
func svgEscape(s string) string {
	printable := strings.Map(func(r rune) rune {
		if r == '\ufffe' || r == '\uffff' {
			return '\ufffd'
		}
		return r
	}, string(text.Escape(nil, s)))
	return html.EscapeString(printable)
}

// callees draws the frames at a depth of stacks that agree above it, from x to the right, and all below them.
func (d *svgDrawing) callees(parent svgSpan, depth int, x float64) {
	rest := parent.stacks
	for len(rest) > 0 {
		if len(rest[0].frames) == depth { // it ends in the parent
			rest = rest[1:]
			continue
		}

		id := rest[0].frames[depth]
		span := svgSpan{stacks: stacksThrough(rest, depth, id), before: stacksThrough(parent.before, depth, id)}
		rest = rest[len(span.stacks):]

		width := svgInner * d.share(span.stacks)
		if width < svgNarrowest {
			d.omitted = true
		} else {
			d.frame(d.data.Labels[id], span, depth, x)
			d.callees(span, depth+1, x)
		}
		x += width
	}
}

// stacksThrough returns the stacks that have a label at a depth, from sorted ones that agree above it.
func stacksThrough(stacks []foldedStack, depth int, id uint32) []foldedStack {
	firstFrom := func(id uint32) int {
		i, _ := slices.BinarySearchFunc(stacks, id, func(s foldedStack, id uint32) int {
			if len(s.frames) == depth || s.frames[depth] < id {
				return -1
			}
			return 1
		})
		return i
	}
	return stacks[firstFrom(id):firstFrom(id+1)]
}

func (d *svgDrawing) frame(l flameLabel, span svgSpan, depth int, x float64) {
	share := d.share(span.stacks)
	title := fmt.Sprintf("%s: %.2f%%", l.Name, 100*share)
	colour := frameColour(l, depth)
	if d.data.Differential {
		before := d.before(span.before)
		title += fmt.Sprintf(", before %.2f%%", 100*before)
		colour = changeColour(share - before)
	}

	row := d.top + depth
	d.rows = max(d.rows, row+1)
	width := svgInner * share
	gap := min(1, width/4)
	fmt.Fprintf(&d.body, `<g><title>%s</title><rect x="%.2f" y="%d" width="%.2f" height="%d" fill="%s"/>`,
		svgEscape(title), x, svgMargin+row*svgRow, width-gap, svgRow-1, colour)

	room := int((width - 2*svgPadding) / svgLetter)
	if room >= fewestLetters {
		d.text(x+svgPadding, row, l.fitted(room))
	}
	d.body.WriteString("</g>\n")
}

// frameColour is grey for a thread, and else a shade that depends on the name: blue in the kernel, warm outside.
func frameColour(l flameLabel, depth int) string {
	shade := crc32.ChecksumIEEE([]byte(l.Name)) % 64
	switch {
	case depth == 0:
		return "#d9d9d9"
	case l.Kernel:
		return fmt.Sprintf("#87%02xe1", 160+shade)
	default:
		return fmt.Sprintf("#f3%02x69", 140+shade)
	}
}

// changeColour goes from grey to red for a rise in share, and to blue for a fall.
func changeColour(change float64) string {
	const fullColourAt = 0.2
	strength := math.Sqrt(min(1, math.Abs(change)/fullColourAt))

	// One channel keeps the level of the grey, and the others fall. Blue keeps more green, to stay light.
	const grey, mostFall, mostFallOfGreen = 235, 125, 80
	faded := grey - int(mostFall*strength)
	if change > 0 {
		return rgb(grey, faded, faded)
	}
	return rgb(faded, grey-int(mostFallOfGreen*strength), grey)
}

func rgb(red, green, blue int) string {
	return fmt.Sprintf("#%02x%02x%02x", red, green, blue)
}
