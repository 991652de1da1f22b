package export_test

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/perfdata/export"
)

const markup = "</script><img src=x><!--"

var flameFixture = fixture{events: []string{"cycles", "<i>faults</i>"}, samples: []sample{
	at(0, 25, "main", markup), at(0, 50, "main", "a<b>&c", "a<b>&c"), at(0, 25, "main", "k:sys_read"), at(1, 3, "main", "touch"),
}}

func flamePage(t *testing.T, x fixture) string {
	var page bytes.Buffer
	check(t, collect(t, x.write(t), export.Options{}).WriteFlameGraph(&page))
	return page.String()
}

func TestFlameGraphFetchesNothing(t *testing.T) {
	page := flamePage(t, fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "main")}})
	equal(t, "references", regexp.MustCompile(`://|\b(src|href)=|url\(|@import|fetch\(`).FindAllString(page, -1), nil)
	contains(t, page, "default-src 'none'")
}

func TestFlameGraphNamesAreNotMarkup(t *testing.T) {
	equal(t, "tags", regexp.MustCompile(`</script>|<img|<!--|<b>|<i>`).FindAllString(flamePage(t, flameFixture), -1), []string{"</script>", "</script>"})
}

// svgFrames returns the title, the left edge and the width of each frame.
func svgFrames(t *testing.T, picture []byte) (frames []string) {
	var svg struct {
		Groups []struct {
			Title string `xml:"title"`
			Rect  struct {
				X     string `xml:"x,attr"`
				Width string `xml:"width,attr"`
			} `xml:"rect"`
		} `xml:"g"`
	}
	check(t, xml.Unmarshal(picture, &svg))
	for _, g := range svg.Groups {
		frames = append(frames, g.Title+" at "+g.Rect.X+"+"+g.Rect.Width)
	}
	return frames
}

func flameSVG(t *testing.T, x fixture) []byte {
	var picture bytes.Buffer
	check(t, export.FlameGraph{Profile: collect(t, x.write(t), export.Options{})}.WriteSVG(&picture))
	return picture.Bytes()
}

func TestSVGFramesAreAsWideAsTheirShare(t *testing.T) {
	// There are 1180 pixels from 10 on, and a gap of one after each frame.
	equal(t, "frames", svgFrames(t, flameSVG(t, flameFixture)), []string{
		"app: 100.00% at 10.00+1179.00",
		"main: 100.00% at 10.00+1179.00",
		markup + ": 25.00% at 10.00+294.00",
		"a<b>&c: 50.00% at 305.00+589.00",
		"a<b>&c: 50.00% at 305.00+589.00",
		"sys_read: 25.00% at 895.00+294.00",
	})
}

func TestSVGSaysWhatItLacks(t *testing.T) {
	x := fixture{events: []string{"cycles"}}
	contains(t, string(flameSVG(t, x)), "no samples")

	x.samples = []sample{at(0, 1e6, "hot"), at(0, 1, "cold")}
	contains(t, string(flameSVG(t, x)), "no call stacks", "are left out")
}

func TestNarrowLabelsKeepTheFunction(t *testing.T) {
	for name, want := range map[string]string{
		"JS:*fib /a/n.js:1:13":                          "fib",
		"JS:~ /a/n.js:1:13":                             "n.js:1:13",
		"py::fib:/a/p.py":                               "fib",
		"std::basic_string<char, a::b<c> >::_M_append":  "_M_append",
		"ns::Matrix::operator<<(int) const":             "operator&lt;&lt;",
		"ns::Matrix::at(a::b) const":                    "at",
		"<a::B as core::fmt::Debug>::fmt":               "fmt",
		"a::run::{{closure}}":                           "run::{{closure}}",
		"net/http.(*conn).serve":                        "serve",
		"example.com/a.Sort[go.shape.int].func1":        "Sort.func1",
		"(anonymous namespace)::parse(int) [clone .c1]": "parse",
	} {
		// A ninth of the width has room for 17 letters.
		long := strings.Replace(name, "/a/", "/a/long/path/", 1)
		x := fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "main", long), at(0, 8, "main")}}
		contains(t, string(flameSVG(t, x)), ">"+want+"</text>")
	}
}

var (
	flameBefore = fixture{events: []string{"cycles"}, samples: []sample{at(0, 1, "main", "f.isra.0"), at(0, 3, "main", "gone")}}
	flameAfter  = fixture{events: []string{"cycles"}, samples: []sample{at(0, 30, "main", "f.isra.1"), at(0, 10, "main", "new")}}
)

func differentialGraph(t *testing.T) export.FlameGraph {
	return export.FlameGraph{
		Before:  collect(t, flameBefore.write(t), export.Options{}),
		Profile: collect(t, flameAfter.write(t), export.Options{}),
	}
}

func TestDifferentialSVGMatchesFramesAcrossBuilds(t *testing.T) {
	var picture bytes.Buffer
	check(t, differentialGraph(t).WriteSVG(&picture))
	equal(t, "frames", svgFrames(t, picture.Bytes())[2:], []string{
		"f: 75.00%, before 25.00% at 10.00+884.00",
		"new: 25.00%, before 0.00% at 895.00+294.00",
	})
}

func TestFlameGraphsRepeatTheCommandsWarnings(t *testing.T) {
	path := flameFixture.write(t)
	for _, name := range []string{"flame.html", "flame.svg"} {
		for _, args := range [][]string{{"export", path}, {"compare", path, path}} {
			out := filepath.Join(t.TempDir(), name)
			_, messages := perfdump(t, 0, append(args, "--symfs", t.TempDir(), "-o", out)...)
			written, err := os.ReadFile(out)
			check(t, err)

			const warning = "no symbols for /tmp/perf-7.map" // since the symfs is empty
			contains(t, messages, warning)
			contains(t, string(written), warning)
		}
	}
}
