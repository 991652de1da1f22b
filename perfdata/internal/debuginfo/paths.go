package debuginfo

import "path"

// A pathList is the directories or the files of a line table. Of the hundreds
// that a unit names few have code, so only their offsets are kept.
type pathList struct {
	layout  []pathField
	offsets []uint64
}

type pathField struct {
	content uint64
	form    form
}

// The layouts before DWARF 5. A file also has a time and a size.
var (
	oldDirectoryLayout = []pathField{{content: contentPath, form: formString}}
	oldFileLayout      = []pathField{
		{content: contentPath, form: formString},
		{content: contentDirectory, form: formUdata},
		{form: formUdata},
		{form: formUdata},
	}
)

func (t *lineTable) readPaths(c *cursor) {
	if t.version >= 5 {
		t.directories = t.readCountedPaths(c)
		t.files = t.readCountedPaths(c)
		return
	}
	t.directories = t.readTerminatedPaths(c, oldDirectoryLayout)
	t.files = t.readTerminatedPaths(c, oldFileLayout)
}

func (t *lineTable) readCountedPaths(c *cursor) pathList {
	var list pathList
	for range c.byte() {
		list.layout = append(list.layout, pathField{content: c.uleb(), form: form(c.uleb())})
	}

	count := c.uleb()
	if count > c.left() {
		c.fail("more paths than bytes")
	}
	for ; count > 0 && c.err == nil; count-- {
		t.notePath(c, &list)
	}
	return list
}

func (t *lineTable) readTerminatedPaths(c *cursor, layout []pathField) pathList {
	list := pathList{layout: layout}
	for c.more() && c.data[c.pos] != 0 {
		t.notePath(c, &list)
	}
	c.byte()
	return list
}

func (t *lineTable) notePath(c *cursor, list *pathList) {
	t.unit.file.budget.spend(c, 1)
	list.offsets = append(list.offsets, c.pos)
	for _, f := range list.layout {
		c.value(t.format, f.form)
	}
}

// pathAt returns an element of a list, and the number of its directory.
// Before DWARF 5, elements count from 1, and 0 is none.
func (t *lineTable) pathAt(list *pathList, number uint64) (name string, directory uint64, err error) {
	if t.version < 5 {
		if number == 0 {
			return "", 0, nil
		}
		number--
	}
	line := &t.unit.file.line
	if number >= uint64(len(list.offsets)) {
		return "", 0, line.errorAt(t.unit.stmtList.number, "no file or directory of that number")
	}

	c := t.at(list.offsets[number])
	for _, f := range list.layout {
		v := c.value(t.format, f.form)
		switch f.content {
		case contentPath:
			name, err = t.unit.text(v, line)
		case contentDirectory:
			directory = v.number
		}
	}
	return name, directory, err
}

// path returns the path of a file. If its directory is unknown, it returns what is known with the error.
func (t *lineTable) path(number uint64) (string, error) {
	name, directoryNumber, err := t.pathAt(&t.files, number)
	if name == "" || path.IsAbs(name) {
		return name, err
	}

	directory, _, err := t.pathAt(&t.directories, directoryNumber)
	name = path.Join(directory, name)
	inCompDir := t.version >= 5 && directoryNumber == 0
	if err != nil || inCompDir {
		return name, err
	}
	return t.unit.resolve(name)
}

// resolve puts the compiler's working directory before a relative path.
func (u *unit) resolve(name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	directory, err := u.text(u.compDir, &u.file.info)
	return path.Join(directory, name), err
}
