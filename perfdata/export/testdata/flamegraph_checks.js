// Checks of the flame graph, for TestFlameGraphInBrowsers. They open its pages in a frame and act as a
// user does: through events, and by reading text and pixels. An x is a share of the graph's width.
"use strict";

const ROW = 18;
const failures = [];
let frame, page;

const el = id => page.document.getElementById(id);
const text = id => el(id).hidden ? "" : el(id).textContent;
const next = (target, type) => new Promise(resolve => target.addEventListener(type, resolve, {once: true}));
const tableRows = () => [...el("rows").rows].map(row => [...row.cells].map(cell => cell.textContent).join(" "));

function expect(what, got, want) {
  if (JSON.stringify(got) !== JSON.stringify(want)) {
    failures.push(`${what}: got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
  }
}

async function load(address, width = 1200) {
  frame?.remove();
  frame = Object.assign(document.createElement("iframe"), {src: address, width, height: 600});
  document.body.append(frame);
  await next(frame, "load");
  page = frame.contentWindow;
  page.onerror = message => failures.push(`${address}: ${message}`);
  await new Promise(resolve => setTimeout(resolve)); // steps for Back count only after loading
}

function mouse(type, x, row) {
  const box = el("graph").getBoundingClientRect();
  const clientY = box.top + (row + 0.5) * ROW - el("view").scrollTop;
  el("graph").dispatchEvent(new page.MouseEvent(type, {clientX: box.left + x * box.width, clientY}));
}

// tip returns a frame's name, share and self share.
function tip(x, row) {
  mouse("mousemove", x, row);
  return text("tip").replace(/\n(\S+) of .*self ([^,]+).*/, " $1 $2");
}

function hue(x, row) {
  const canvas = el("graph");
  const y = (row * ROW + 2 - el("view").scrollTop) * page.devicePixelRatio;
  const [r, g, b, a] = canvas.getContext("2d").getImageData(x * (canvas.width - 1), y, 1, 1).data;
  if (a === 0) return "blank";
  if (r > g && b > r) return "purple";
  if (r === b) return "grey";
  return r > b ? "warm" : "blue";
}

function choose(id, value) {
  el(id).value = value;
  el(id).dispatchEvent(new page.Event("change"));
}

function press(id, ...keys) {
  for (const key of keys) {
    el(id).dispatchEvent(new page.KeyboardEvent("keydown", {key, bubbles: true}));
  }
}

async function find(words) {
  el("search").value = words;
  el("search").dispatchEvent(new page.Event("input"));
  while (text("matched") === "Searching…") {
    await new Promise(resolve => setTimeout(resolve, 20));
  }
  return text("matched");
}

async function travel(steps) {
  page.history.go(steps);
  await next(page, "popstate");
}

const checks = {
  async addressHasTheView() {
    await load("/calls");
    mouse("click", 0.5, 3);
    choose("event", "faults");
    expect("zoom in another event", text("status"), "b 75.00% of faults, self 75.00%, 1 sample, period 3");
    await travel(-1);
    expect("Back", [el("event").value, text("figures")], ["cycles", "45.00% of cycles, self 15.00%, 2 samples, period 45"]);
    await travel(1);
    expect("Forward", [el("event").value, tip(0.5, 3)], ["faults", "b 75.00% 75.00%"]);
    await load(page.location.href);
    expect("bookmark", [el("event").value, text("name")], ["faults", "b"]);
    await load("/calls#event=9&mode=callers&zoom=x&sort=y");
    expect("wrong address", [el("event").value, el("mode").value, text("name")], ["cycles", "down", "all"]);
  },

  async viewsAndTable() {
    await load("/calls");
    expect("self", [tip(0.5, 2), tip(0.5, 3)], ["main 100.00% 10.00%", "b 45.00% 15.00%"]);
    expect("colours", [hue(0.5, 1), hue(0.5, 3), hue(0.8, 3), hue(0.95, 3)], ["grey", "warm", "blue", "blank"]);
    expect("table", tableRows(),
      ["50.00% 50.00% leaf", "25.00% 25.00% sys_read", "15.00% 45.00% b", "10.00% 100.00% main", "0.00% 20.00% a"]);
    el("rows").querySelector("button").click();
    expect("callers", [tip(0.5, 0), tip(0.2, 1), tip(0.7, 1)], ["leaf 50.00% 50.00%", "a 20.00% 0.00%", "b 30.00% 0.00%"]);
    mouse("click", 0.7, 1);
    el("callees").click();
    expect("callees", [tip(0.5, 0), tip(0.5, 2)], ["b 45.00% 15.00%", "leaf 30.00% 30.00%"]);
    choose("mode", "inverted");
    expect("inverted", [tip(0.1, 1), tip(0.5, 1), tip(0.2, 2)], ["b 15.00% 15.00%", "leaf 50.00% 50.00%", "a 20.00% 0.00%"]);

    const total = el("columns").querySelectorAll("button")[1];
    total.click();
    expect("sorted", tableRows()[0], "10.00% 100.00% main");
    total.click();
    expect("reversed", tableRows()[0], "0.00% 20.00% a");
  },

  async keyboardAndSearchInZoom() {
    await load("/calls");
    press("view", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft", "ArrowRight", "Enter");
    expect("zoom by keys", tip(0.01, 3), "b 45.00% 15.00%");
    expect("shares", await find("LEAF"), "1 function: 50.00% of the whole profile, 66.67% of the zoomed frame");
    expect("match", [hue(0.5, 5), tableRows().length], ["purple", 1]);
    expect("thread", await find("app"), "No function matches.");
    press("search", "Escape");
    expect("Escape in the box", [el("search").value, text("name")], ["", "b"]);
    press("view", "Escape");
    expect("Escape", text("name"), "all");
  },

  async searchAndLongNames() {
    await load("/names", 600);
    expect("brackets", await find("[unknown]"), "1 function: 10.00% of the whole profile");
    expect("tiny", [await find("tiny"), hue(1, 3)], ["1 function: <0.01% of the whole profile", "purple"]);
    el("regex").click();
    expect("pattern", await find("^(tiny|long)"), "2 functions: 90.00% of the whole profile");
    expect("bad", (await find("(")).startsWith("Bad pattern"), true);
    // Firefox may give up by itself.
    expect("slow", /too long|too much recursion/.test(await find("(\\w+/?)+\\.Read")), true);

    await find("");
    mouse("click", 0.5, 3);
    const outside = ["figures", "search", "reset", "callees", "functions", "graph"].filter(id => {
      const box = el(id).getBoundingClientRect();
      return box.right > page.innerWidth || box.bottom > page.innerHeight || box.height === 0;
    });
    expect("out of a narrow window", [text("name").length > 500, outside], [true, []]);
  },

  async largeGraphs() {
    await load("/large");
    expect("narrow frames", hue(0.5, 4), "warm");
    expect("narrow matches", await find("c7"), "1 function: 10.00% of the whole profile");
    await find("");
    choose("event", "deep");
    press("view", ...Array(100).fill("ArrowDown"), "Enter");
    expect("scrolled to the zoom", [el("view").scrollTop, tip(0.5, 100)], [97 * ROW, "f98 100.00% 0.00%"]);
    press("view", "Escape");
    expect("scrolled back", el("view").scrollTop, 0);
  },

  async explanations() {
    await load("/empty");
    expect("no samples", text("note").includes("no samples"), true);
    await load("/flat");
    expect("no stacks", [text("note").includes("perf record -g"), text("warnings")], [true, ""]);
    await load("/warned");
    expect("warnings", text("warnings").startsWith("1 warning</"), true);
    expect("markup", page.document.querySelectorAll("img, b, i").length, 0);
  },

  async differential() {
    await load("/differential");
    expect("changes", tableRows().map(row => row.replace("*", "")),
      ["+50.00 75.00% 75.00% f", "+25.00 25.00% 25.00% new", "0.00 0.00% 100.00% main", "-75.00 0.00% 0.00% gone"]);
    expect("after", [hue(0.5, 2), hue(0.5, 3)], ["grey", "warm"]);
    choose("event", "cycles, widths before");
    expect("before", [hue(0.1, 3), hue(0.5, 3), tip(0.5, 3)], ["warm", "blue", "gone 75.00% 75.00%"]);
  },
};

async function runChecks() {
  for (const [name, check] of Object.entries(checks)) {
    await check().catch(error => failures.push(`${name}: ${error}`));
  }
  await fetch("/", {method: "POST", body: failures.join("\n") || "all checks passed"});
}

onload = () => setTimeout(runChecks);
