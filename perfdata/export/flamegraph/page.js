// The page. Its state is in the address: a control changes the state,
// and render makes every control and the graph agree with it.

const MODES = ["down", "inverted", "callers", "callees"];
const SORT_KEYS = data.differential ? ["change", "self", "total", "name"] : ["self", "total", "name"];
const DEFAULTS = {
  event: 0,
  mode: "down",
  fn: -1, // the label whose callers or callees are shown
  zoom: "", // the labels from the root to the zoomed frame, with dots between them
  search: "",
  regex: false,
  table: true,
  sort: SORT_KEYS[0],
  reversed: false,
};

let state = readAddress();
let shown = {}; // what render has worked out: the event's stacks and sums, and the view's tree

const search = new Search(render);
const graph = new Graph(search);
const table = new Table({
  onSort: sort => go({sort, reversed: sort === state.sort && !state.reversed}),
  onChoose: fn => showFunction(fn, isAboutFunction(state.mode) ? state.mode : "callers"),
  onMore: render,
});

// readAddress takes the default for whatever is missing or wrong in the address.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const oneOf = (key, values) => values.find(value => String(value) === given.get(key)) ?? DEFAULTS[key];

  const fn = oneOf("fn", [...data.labels.keys()]);
  return {
    event: oneOf("event", [...data.events.keys()]),
    mode: oneOf("mode", MODES.filter(mode => fn >= 0 || !isAboutFunction(mode))),
    fn,
    zoom: given.get("zoom") ?? "",
    search: given.get("search") ?? "",
    regex: oneOf("regex", [true, false]),
    table: oneOf("table", [true, false]),
    sort: oneOf("sort", SORT_KEYS),
    reversed: oneOf("reversed", [true, false]),
  };
}

function addressOf(someState) {
  const changed = Object.entries(someState).filter(([key, value]) => value !== DEFAULTS[key]);
  return "#" + new URLSearchParams(changed);
}

// go changes the state. That is a step for Back, unless it amends the last one.
function go(changes, amend = false) {
  const previous = addressOf(state);
  state = {...state, ...changes};
  render();

  const address = addressOf(state);
  if (amend) {
    history.replaceState(null, "", address);
  } else if (address !== previous) {
    history.pushState(null, "", address);
  }
}

function zoomTo(frame) {
  go({zoom: frame.lineage().map(f => f.label).join(".")});
}

function showFunction(fn, mode) {
  if (isFunction(fn)) {
    go({mode, fn, zoom: ""});
    graph.view.focus();
  }
}

// setMode takes the selected function for callers and callees, or else the one with the most self time.
function setMode(mode) {
  if (!isAboutFunction(mode)) {
    go({mode, fn: DEFAULTS.fn, zoom: ""});
  } else if (isFunction(graph.selected.label)) {
    go({mode, fn: graph.selected.label, zoom: ""});
  } else {
    const fn = state.fn >= 0 ? state.fn : shown.sums.reduce((a, b) => b.self > a.self ? b : a).id;
    go({mode, fn, zoom: ""});
  }
}

function render() {
  if (shown.event !== state.event) {
    const stacks = stacksOf(state.event);
    shown = {event: state.event, stacks, sums: sumFunctions(stacks)};
  }
  if (shown.mode !== state.mode || shown.fn !== state.fn) {
    shown = {...shown, mode: state.mode, fn: state.fn, root: buildTree(shown.stacks, state.mode, state.fn)};
  }
  search.find(state.search, state.regex);

  const wanted = state.zoom === "" ? [] : state.zoom.split(".").map(Number);
  const zoom = shown.root.follow(wanted);
  const found = shown.sums.filter(sum => search.has(sum.id));

  renderControls();
  say("note", notes(zoom.depth < wanted.length));
  say("matched", search.matches ? describeMatches(found, zoom) : search.problem);
  if (state.table) {
    table.show(search.matches ? found : shown.sums, state);
  }

  const moved = zoom !== graph.zoom;
  if (moved) {
    select(zoom);
  }
  graph.layOut(zoom, state.event);
  if (moved) {
    graph.scrollToZoom();
  }
  repaint();
}

function renderControls() {
  $("event").selectedIndex = state.event;
  $("mode").value = state.mode;
  $("mode").disabled = shown.sums.length === 0;
  $("regex").checked = state.regex;
  $("show-table").checked = state.table;
  $("functions").hidden = !state.table || shown.sums.length === 0;
  $("reset").disabled = state.zoom === "";
  if ($("search").value !== state.search) {
    $("search").value = state.search;
  }
}

function say(id, text) {
  $(id).textContent = text;
  $(id).hidden = text === "";
}

function notes(zoomIsMissing) {
  const sentences = [data.events[state.event].note];
  if (data.differential) {
    sentences.push("Colours show the change in total share. The table has the change in self share, " +
      "in points, with * where it exceeds sampling noise.");
  }
  if (state.mode === "inverted") {
    sentences.push("The functions that were running are at the top, and their callers below.");
  }
  if (isAboutFunction(state.mode)) {
    const name = labels[state.fn].name;
    sentences.push(shown.root.share > 0 ? `The ${state.mode} of ${name}.` : `No sample of this event has ${name}.`);
  }
  if (zoomIsMissing) {
    sentences.push("This event lacks the zoomed frame, so the nearest one above it is shown.");
  }
  return sentences.join(" ").trim();
}

function describeMatches(found, zoom) {
  if (found.length === 0) {
    const looksLikePattern = !state.regex && /[|^$*\\]/.test(state.search);
    return "No function matches." + (looksLikePattern ? " Tick Regex to search by pattern." : "");
  }

  const overall = `${count(found.length, "function")}: ${percent(search.shareOf(shown.stacks))} of the whole profile`;
  if (zoom.label === ALL || zoom.share === 0) {
    return overall;
  }
  const inZoom = search.shareOf(zoom.paths.map(path => path.stack));
  return `${overall}, ${percent(inZoom / zoom.share)} of the zoomed frame`;
}

function figures(frame) {
  const event = data.events[state.event];
  const parts = [`${percent(frame.share)} of ${event.name}`, `self ${percent(frame.self)}`];
  if (data.differential) {
    const change = points(rise(state.event, frame.share, frame.other));
    parts.push(`${state.event === 0 ? "before" : "after"} ${percent(frame.other)} (${change})`);
  }

  parts.push(count(frame.samples, "sample"));
  if (event.unit === "nanoseconds") {
    parts.push((frame.period / 1e6).toLocaleString("en") + " ms");
  } else {
    parts.push("period " + frame.period.toLocaleString("en"));
  }
  return parts.join(", ");
}

function select(frame) {
  graph.selected = frame;
  $("name").textContent = labels[frame.label].name;
  $("name").title = labels[frame.label].name;
  $("figures").textContent = figures(frame);
  $("callers").disabled = !isFunction(frame.label);
  $("callees").disabled = !isFunction(frame.label);
}

function repaint() {
  $("tip").hidden = true; // another frame may be under the pointer
  graph.paint();
}

function showTip(pointer) {
  const longestName = 400;
  const offset = 14;
  const frame = graph.frameAt(pointer);
  const tip = $("tip");
  tip.hidden = !frame;
  if (!frame) {
    return;
  }

  tip.textContent = fitted(labels[frame.label], longestName) + "\n" + figures(frame);
  tip.style.left = "0"; // so that it has its natural width when it is measured
  tip.style.left = Math.max(0, Math.min(pointer.clientX + offset, innerWidth - tip.offsetWidth)) + "px";
  tip.style.top = Math.max(0, Math.min(pointer.clientY + offset, innerHeight - tip.offsetHeight)) + "px";
}

function moveTo(frame) {
  if (frame) {
    select(frame);
    graph.reveal(frame);
    repaint();
  }
}

function widestChild(frame) {
  const boxes = (graph.rows[frame.depth + 1] ?? []).filter(box => box.frame.parent === frame);
  return boxes.sort((a, b) => b.width - a.width)[0]?.frame;
}

const GRAPH_KEYS = {
  ArrowUp: () => moveTo(graph.selected.parent),
  ArrowDown: () => moveTo(widestChild(graph.selected)),
  ArrowLeft: () => moveTo(graph.neighbour(graph.selected, -1)),
  ArrowRight: () => moveTo(graph.neighbour(graph.selected, 1)),
  Enter: () => zoomTo(graph.selected),
};
const PAGE_KEYS = {
  "Escape": () => go({zoom: ""}),
  "/": () => $("search").focus(),
  "c": () => showFunction(graph.selected.label, "callers"),
  "e": () => showFunction(graph.selected.label, "callees"),
  "i": () => setMode(state.mode === "inverted" ? "down" : "inverted"),
  "t": () => go({table: !state.table}),
};
const SEARCH_KEYS = {
  Enter: () => graph.view.focus(),
  Escape: () => {
    go({search: ""});
    graph.view.focus();
  },
};

// actionOf leaves to the browser its shortcuts, and to each control the keys that work it.
function actionOf({key, target, ctrlKey, metaKey, altKey}) {
  if (ctrlKey || metaKey || altKey || target instanceof HTMLSelectElement) {
    return undefined;
  }
  if (target === $("search")) {
    return SEARCH_KEYS[key];
  }
  const inGraph = target === graph.view || target === document.body;
  return PAGE_KEYS[key] ?? (inGraph ? GRAPH_KEYS[key] : undefined);
}

function listen() {
  $("event").onchange = () => go({event: $("event").selectedIndex});
  $("mode").onchange = () => setMode($("mode").value);
  $("reset").onclick = PAGE_KEYS.Escape;
  $("callers").onclick = PAGE_KEYS.c;
  $("callees").onclick = PAGE_KEYS.e;
  $("show-table").onchange = PAGE_KEYS.t;
  $("regex").onchange = () => go({regex: $("regex").checked});
  // A search is one step for Back, however many letters it has.
  $("search").oninput = () => go({search: $("search").value}, state.search !== "" && $("search").value !== "");

  graph.view.onscroll = repaint;
  graph.canvas.onmousemove = showTip;
  graph.canvas.onmouseleave = () => {
    $("tip").hidden = true;
  };
  graph.canvas.onclick = pointer => zoomTo(graph.frameAt(pointer) ?? graph.zoom);

  addEventListener("keydown", press => {
    const action = actionOf(press);
    if (action) {
      press.preventDefault();
      action();
    }
  });
  for (const type of ["popstate", "pageshow"]) {
    addEventListener(type, () => {
      state = readAddress();
      render();
    });
  }
  new ResizeObserver(() => {
    graph.layOut(graph.zoom, state.event);
    repaint();
  }).observe(graph.view);
}

function start() {
  $("title").textContent = data.title || "Flame graph";
  $("title").title = data.title;
  if (data.title) {
    document.title += ": " + data.title;
  }
  document.body.classList.toggle("differential", data.differential);

  const sides = [", widths after", ", widths before"];
  data.events.forEach((event, i) => $("event").add(new Option(event.name + (data.differential ? sides[i] : ""))));

  $("warnings").hidden = data.warnings.length === 0;
  $("warnings").querySelector("summary").textContent = count(data.warnings.length, "warning");
  $("warnings").querySelector("ul").append(...data.warnings.map(warning => element("li", warning)));

  render();
  listen();
}

start();
