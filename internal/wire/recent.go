package wire

// RecentFields remembers the text of the integer fields that were printed last. Most fields of a record, such as
// its thread and CPU, are those of the record before, and copying their text is much quicker than making it.
// The nth integer of each value has the nth place. What is printed does not depend on what is remembered.
type RecentFields [32]recentField

// recentTextSize is the most text of a field that is remembered. A copy of a fixed size takes no call.
const recentTextSize = 32

type recentField struct {
	name  string
	value uint64
	form  fieldForm
	size  int // of the text; 0 in a place that is unused
	text  [recentTextSize]byte
}

// A fieldForm is what decides the text of a field, beside its name and value.
type fieldForm struct {
	notation       notation
	style          Style
	needsSeparator bool
}

// Remember makes a printer use and update recent.
func (c *Codec) Remember(recent *RecentFields) { c.recent = recent }

func (c *Codec) printInteger(name string, v uint64, how notation) {
	start := len(c.buf)
	if c.recent == nil || c.inList() || cap(c.buf)-start < recentTextSize {
		c.formatInteger(name, v, how)
		return
	}

	field := &c.recent[c.integers%uint(len(c.recent))]
	c.integers++
	form := fieldForm{notation: how, style: c.style, needsSeparator: c.needsSeparator}
	if field.value == v && field.form == form && field.size != 0 && field.name == name {
		copy(c.buf[start:start+recentTextSize], field.text[:])
		c.extend(field.size)
		c.needsSeparator = true
		return
	}

	c.formatInteger(name, v, how)
	if size := len(c.buf) - start; size <= recentTextSize {
		field.name = name
		field.value = v
		field.form = form
		field.size = size
		field.text = [recentTextSize]byte(c.buf[start : start+recentTextSize])
	}
}
