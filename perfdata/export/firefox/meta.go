package firefox

import (
	"cmp"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goperfdata/go-perfdata/header"
	"github.com/goperfdata/go-perfdata/internal/replay"
	"github.com/goperfdata/go-perfdata/perfdata/session"
)

// The profiler upgrades every old version of its formats, so these need not follow it.
const (
	geckoVersion     = 24
	processedVersion = 57
)

const nanosPerMilli = 1_000_000

// The indexes of categories.
const (
	categoryOther = iota // the profiler needs a grey one
	categoryUser
	categoryKernel
	categoryScheduling
	categoryTracepoint
	categoryLoss
)

type category struct {
	Name          string   `json:"name"`
	Color         string   `json:"color"`
	Subcategories []string `json:"subcategories"`
}

func categories() []category {
	other := []string{"Other"}
	return []category{
		categoryOther:      {Name: "Other", Color: "grey", Subcategories: other},
		categoryUser:       {Name: "User", Color: "yellow", Subcategories: other},
		categoryKernel:     {Name: "Kernel", Color: "orange", Subcategories: other},
		categoryScheduling: {Name: "Scheduling", Color: "blue", Subcategories: other},
		categoryTracepoint: {Name: "Tracepoint", Color: "green", Subcategories: other},
		categoryLoss:       {Name: "Loss", Color: "red", Subcategories: other},
	}
}

// meta describes the whole profile. Its times are in milliseconds.
type meta struct {
	Version            int            `json:"version"`
	ProcessedVersion   int            `json:"preprocessedProfileVersion"`
	Product            string         `json:"product"`
	Interval           float64        `json:"interval"`
	StartTime          float64        `json:"startTime"`
	ProfilingStartTime float64        `json:"profilingStartTime"`
	ProfilingEndTime   float64        `json:"profilingEndTime"`
	ProcessType        int            `json:"processType"`
	Stackwalk          int            `json:"stackwalk"`
	Symbolicated       bool           `json:"symbolicated"` // so that no symbol server is asked
	OnlyOneStackType   bool           `json:"usesOnlyOneStackType"`
	NotOnSearchfox     bool           `json:"sourceCodeIsNotOnSearchfox"`
	Categories         []category     `json:"categories"`
	MarkerSchema       []markerSchema `json:"markerSchema"`
}

func (p *profile) meta() meta {
	interval := p.interval()
	duration := p.last - p.first
	if p.last == 0 {
		for _, t := range p.threads {
			for _, track := range t.tracks {
				duration = max(duration, uint64(track.samples.length)*untimedStep)
			}
		}
	}

	return meta{
		Version:          geckoVersion,
		ProcessedVersion: processedVersion,
		Product:          "perf",
		Interval:         float64(interval) / nanosPerMilli,
		ProfilingEndTime: (float64(duration) + float64(interval)) / nanosPerMilli,
		Stackwalk:        1,
		Symbolicated:     true,
		OnlyOneStackType: true,
		NotOnSearchfox:   true,
		Categories:       categories(),
		MarkerSchema:     p.markerSchemas(),
	}
}

// interval returns the nanoseconds between samples, as the first event that tells has
// them. The profiler draws samples that wide. Its figures come from their weights.
func (p *profile) interval() uint64 {
	const nanosPerSecond = 1000 * nanosPerMilli

	for _, event := range p.session.Events() {
		period := event.Attr.SamplePeriod
		switch {
		case period == 0:
		case event.Attr.Flags&header.FlagFreq != 0:
			return max(nanosPerSecond/period, 1)
		case replay.CountsNanoseconds(&event):
			return period
		}
	}
	return nanosPerMilli
}

// A markerSchema says where the markers of a type are shown, and with which of their data.
type markerSchema struct {
	Name       string        `json:"name"`
	Display    []string      `json:"display"`
	TableLabel string        `json:"tableLabel"`
	Fields     []markerField `json:"fields"`
}

type markerField struct {
	Key        string `json:"key"`
	Label      string `json:"label"`
	Format     string `json:"format"`
	Searchable bool   `json:"searchable"`
}

func newSchema(name, format string, fields ...string) markerSchema {
	schema := markerSchema{Name: name, Display: []string{"marker-chart", "marker-table"}, Fields: []markerField{}}

	var labels []string
	for _, field := range fields {
		key := fieldKey(field)
		schema.Fields = append(schema.Fields, markerField{Key: key, Label: field, Format: format, Searchable: true})
		labels = append(labels, field+"={marker.data."+key+"}")
	}
	schema.TableLabel = strings.Join(labels, " ")
	return schema
}

func (p *profile) markerSchemas() []markerSchema {
	// A loss is also drawn above the samples, where it explains a gap.
	loss := newSchema(typeLoss, "integer", "count")
	loss.Display = append(loss.Display, "timeline-overview")
	schemas := []markerSchema{loss, newSchema(typeSwitch, "integer", "cpu"), newSchema(typeRename, "string", "from", "to")}

	for _, event := range slices.Sorted(maps.Keys(p.tracepoints)) {
		var names []string
		for _, field := range p.tracepoints[event].Fields {
			if !field.Common() {
				names = append(names, field.Name)
			}
		}
		schemas = append(schemas, newSchema(tracepointType(event), "string", names...))
	}
	return schemas
}

type library struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	DebugName  string `json:"debugName"`
	DebugPath  string `json:"debugPath"`
	BreakpadID string `json:"breakpadId"`
	CodeID     string `json:"codeId"`
}

func libraryName(object *session.Object) string { return path.Base(cmp.Or(object.Name, unknown)) }

func (p *profile) libraries() []library {
	libraries := []library{}
	for _, object := range p.stacks.libraries.values {
		libraries = append(libraries, library{
			Name:       libraryName(object),
			Path:       object.Name,
			DebugName:  libraryName(object),
			DebugPath:  object.Name,
			BreakpadID: breakpadID(object.BuildID),
			CodeID:     object.BuildID,
		})
	}
	return libraries
}

// breakpadID reads the start of a build id as a little-endian GUID, and appends the age 0.
func breakpadID(buildID string) string {
	id, err := hex.DecodeString(buildID)
	if err != nil || len(id) == 0 {
		return ""
	}

	var guid [16]byte
	copy(guid[:], id)
	slices.Reverse(guid[0:4])
	slices.Reverse(guid[4:6])
	slices.Reverse(guid[6:8])
	return strings.ToUpper(hex.EncodeToString(guid[:])) + "0"
}
