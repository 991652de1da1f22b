package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goperfdata/go-perfdata/internal/testkit/testenv"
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

// driver acts as a user does: through events, and by reading text and pixels. x is a share of the width.
const driver = `<script>{
const el = id => document.getElementById(id), graph = el("graph"), seen = [], see = v => seen.push(String(v));
const point = (x, row) => { const b = graph.getBoundingClientRect(); return {clientX: b.left + x * b.width, clientY: b.top + row * 18 + 9 - el("view").scrollTop}; };
const mouse = (type, x, row) => graph.dispatchEvent(new MouseEvent(type, point(x, row)));
const tip = (x, row) => { mouse("mousemove", x, row); return el("tip").hidden ? "none" : el("tip").textContent; };
const set = (id, value, type) => { el(id).value = value; el(id).dispatchEvent(new Event(type)); };
const hue = (x, row) => {
  const [r, g, b, a] = graph.getContext("2d").getImageData(x * graph.width, row * 18 + 1 - el("view").scrollTop, 1, 1).data;
  return !a ? "blank" : r > g && b > g ? "purple" : r > b ? "warm" : b > r ? "blue" : "grey";
};
try { %s } catch (e) { see(e); }
document.body.textContent = "RESULT" + JSON.stringify(seen) + "RESULT";
}</script>`

// browse runs a script in the page and returns what it passed to see.
func browse(t *testing.T, x fixture, script string) (seen []string) {
	chromium, dir := testenv.Tool(t, "chromium"), t.TempDir()
	path := filepath.Join(dir, "flame.html")
	check(t, os.WriteFile(path, fmt.Appendf([]byte(flamePage(t, x)), driver, script), 0o600))
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --window-size=1200,800 --dump-dom`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root with it
	}
	dom := run(t, dir, chromium, append(args, "--user-data-dir="+filepath.Join(dir, "profile"), "file://"+path)...)
	parts := strings.Split(dom, "RESULT")
	if len(parts) != 3 {
		t.Fatalf("the script did not finish:\n%.2000s", dom)
	}
	check(t, json.Unmarshal([]byte(html.UnescapeString(parts[1])), &seen))
	return seen
}

func TestFlameGraphInBrowser(t *testing.T) {
	t.Parallel()
	// The rows are all, app, main, and then the callees in the order of their names.
	equal(t, "page", browse(t, flameFixture, `
		see(tip(.1, 3)); see(tip(.5, 4)); see(tip(.9, 4)); see([hue(.5, 3), hue(.9, 3), hue(.9, 4)]);
		see(document.querySelectorAll("img, b, i").length);
		mouse("click", .9, 3); see(el("status").textContent); see([hue(.1, 3), hue(.5, 4)]);
		el("reset").click(); see(hue(.1, 3));
		set("search", "a<b>&c", "input"); see(el("matched").textContent); see([hue(.1, 3), hue(.5, 3)]);
		set("search", "^sys_|script", "input"); see(el("matched").textContent);
		set("search", "(", "input"); see(el("matched").textContent);
		set("search", "", "input"); set("event", "<i>faults</i>", "change"); see(tip(.9, 3));`), []string{
		markup + "\n25.00% of cycles, 1 sample, period 25", "a<b>&c\n50.00% of cycles, 1 sample, period 50", "none", "warm,blue,blank",
		"0",
		"sys_read: 25.00% of cycles, 1 sample, period 25", "blue,blank",
		"warm",
		"Matched: 50.00%", "warm,purple",
		"Matched: 50.00%",
		"Matched: 0.00%",
		"touch\n100.00% of <i>faults</i>, 1 sample, period 3",
	})
}

func TestLargeFlameGraphInBrowser(t *testing.T) {
	t.Parallel()
	x := fixture{events: []string{"wide", "deep"}}
	for i := range 20000 {
		x.samples = append(x.samples, at(0, 1, fmt.Sprintf("a%02d", i/1000), fmt.Sprintf("b%02d", i/10%100), fmt.Sprintf("c%d", i%10)))
	}
	deep := at(1, 1)
	for i := range 1000 {
		deep.stack = append(deep.stack, fmt.Sprint("f", i))
	}
	x.samples = append(x.samples, deep)
	equal(t, "page", browse(t, x, `
		see(tip(.5, 0)); see(hue(.5, 4));
		mouse("click", .99, 2); mouse("click", .995, 3); see(tip(.05, 4));
		set("search", "c7", "input"); see(el("matched").textContent);
		set("search", "a03|b07", "input"); see(el("matched").textContent);
		set("event", "deep", "change"); el("view").scrollTop = 1e6; el("view").dispatchEvent(new Event("scroll"));
		see(tip(.5, 1001)); see(hue(.5, 1001));`), []string{
		"all\n100.00% of wide, 20,000 samples, period 20,000", "warm",
		"c0\n0.01% of wide, 1 sample, period 1",
		"Matched: 10.00%",
		"Matched: 5.95%",
		"f999\n100.00% of deep, 1 sample, period 1", "warm",
	})
}
