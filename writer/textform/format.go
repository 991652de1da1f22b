package textform

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goperfdata/go-perfdata/features"
	"github.com/goperfdata/go-perfdata/features/tracefmt"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/internal/wire"
	"github.com/goperfdata/go-perfdata/perfdata"
)

// commonFields are those that the kernel starts every tracepoint with. They take commonSize bytes.
const (
	commonFields = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" +
		"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n" +
		"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" +
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
	commonSize = 8
)

// A formatSet collects the formats of the event lines, on top of any tracing data that the text gives.
type formatSet struct {
	data  *tracefmt.Data    // nil before the first format
	texts map[uint64]string // by ID, those that were added
}

// addFormat adds the format on the line of an event, and returns its ID.
func (a *assembler) addFormat(set *formatSet, event int, value []byte) (uint64, error) {
	if a.opts.Like != nil {
		return 0, errors.New("cannot be added to a fixed layout; remove the layout line")
	}
	text, isText := wire.Name(value)
	if !isText {
		return 0, errors.New(`needs the text of the tracepoint's format file as a string, with \n between its lines`)
	}
	system, _, hasSystem := strings.Cut(a.meta.Events[event].Name, ":")
	if !hasSystem || system == "" {
		return 0, errors.New(`needs an event that is called system:name, such as "sched:sched_switch"`)
	}

	format, err := readFormat(system, text)
	if err != nil {
		return 0, err
	}
	if a.names.hasFormat == nil {
		a.names.hasFormat = map[int]bool{}
	}
	a.names.hasFormat[event] = true
	return format.ID, set.add(format, &a.meta)
}

// readFormat parses a format, and gives it the lines and blank lines that perf demands.
// The kernel's own text stays as it is.
func readFormat(system, text string) (*tracefmt.Format, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	head, printFmt, _ := strings.Cut(text, "print fmt:")
	printFmt = strings.TrimSpace(printFmt)

	var name, id string
	var fieldLines []string
	for line := range strings.Lines(head) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		switch key {
		case "name":
			name = strings.TrimSpace(value)
		case "ID":
			id = strings.TrimSpace(value)
		case "field", "field special":
			fieldLines = append(fieldLines, "\t"+line+"\n")
		default:
			if line != "" && line != "format:" {
				return nil, fmt.Errorf("the line %.80q starts with none of the keys name, ID, format, field and print fmt", line)
			}
		}
	}
	if name == "" || id == "" || printFmt == "" {
		return nil, errors.New(`needs a line each like name: demo, ID: 1 and print fmt: "n=%d", REC->n`)
	}

	join := func(common, own string) string {
		return fmt.Sprintf("name: %s\nID: %s\nformat:\n%s\n%s\nprint fmt: %s\n", name, id, common, own, printFmt)
	}
	format, err := parseFormat(system, id, join("", strings.Join(fieldLines, "")))
	if err != nil {
		return nil, err
	}

	commonCount := 0
	for commonCount < len(format.Fields) && format.Fields[commonCount].Common() {
		commonCount++
	}
	common := strings.Join(fieldLines[:commonCount], "")
	if commonCount == 0 {
		common = commonFields
		if i := slices.IndexFunc(format.Fields, overlapsCommonFields); i >= 0 {
			return nil, fmt.Errorf("the field %s needs an offset of at least %d, after the common fields",
				format.Fields[i].Name, commonSize)
		}
	}
	return parseFormat(system, id, join(common, strings.Join(fieldLines[commonCount:], "")))
}

func overlapsCommonFields(f tracefmt.Field) bool { return f.Offset < commonSize }

// parseFormat parses one format by way of tracing data that has no other.
func parseFormat(system, id, text string) (*tracefmt.Format, error) {
	const idBits = 16 // the size of common_type
	number, err := strconv.ParseUint(id, 10, idBits)
	if err != nil {
		return nil, fmt.Errorf("the ID %.40q is not a decimal number below 65536", id)
	}

	alone := tracefmt.Data{Systems: []tracefmt.System{{Name: system, Formats: []string{text}}}}
	encoded, err := alone.Append(nil)
	if err != nil {
		return nil, err
	}
	parsed, err := tracefmt.Parse(encoded)
	if err != nil {
		return nil, fmt.Errorf("%w; a field reads like field:int n; offset:8; size:4; signed:1", err)
	}
	format := parsed.Format(number)
	if format == nil {
		return nil, errors.New("does not parse as a format file")
	}
	return format, nil
}

// add adds a format, unless it is there already.
func (s *formatSet) add(format *tracefmt.Format, meta *perfdata.Meta) error {
	if s.data == nil {
		if err := s.start(meta); err != nil {
			return err
		}
	}

	earlier, isKnown := s.texts[format.ID]
	if stored := s.data.Format(format.ID); stored != nil {
		earlier = stored.Text
		isKnown = true
	}
	if isKnown && earlier != format.Text {
		return fmt.Errorf("another format has the ID %d; give each tracepoint its own", format.ID)
	}
	if isKnown {
		return nil
	}
	s.texts[format.ID] = format.Text

	if format.System == "ftrace" {
		s.data.Ftrace = append(s.data.Ftrace, format.Text)
		return nil
	}
	i := slices.IndexFunc(s.data.Systems, func(system tracefmt.System) bool { return system.Name == format.System })
	if i < 0 {
		i = len(s.data.Systems)
		s.data.Systems = append(s.data.Systems, tracefmt.System{Name: format.System})
	}
	s.data.Systems[i].Formats = append(s.data.Systems[i].Formats, format.Text)
	return nil
}

// start begins with the recording's tracing data, or with empty data for its machine.
func (s *formatSet) start(meta *perfdata.Meta) error {
	s.texts = map[uint64]string{}
	if meta.Features.Has(features.IDTracingData) {
		var err error
		s.data, err = tracefmt.FromFeatures(meta.Features)
		return err
	}

	s.data = &tracefmt.Data{ByteOrder: meta.ByteOrder}
	if replay.Arch(meta.Features).Is32 {
		s.data.LongSize = 4
	}
	return nil
}

// store makes the formats the TRACING_DATA feature, if there are any.
func (s *formatSet) store(meta *perfdata.Meta) error {
	if s.data == nil {
		return nil
	}
	encoded, err := s.data.Append(nil)
	if err != nil {
		return err
	}
	meta.Features.PutSection(features.Section{ID: features.IDTracingData, Data: encoded, ByteOrder: meta.ByteOrder})
	return nil
}
