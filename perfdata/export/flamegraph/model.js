// The figures: stacks, the tree of frames that a view makes of them, and the sums for each function.

const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);

// A thread may have the name of a function, so threads get labels of their own, from FIRST_THREAD on.
const FIRST_THREAD = data.labels.length;
const labels = [...data.labels, ...data.labels.map(label => ({name: label.name})), {name: "all"}];
const ALL = labels.length - 1;
const isFunction = id => id < FIRST_THREAD;

// decodeStacks undoes encodeStacks in flamegraph.go. Shares go by period, or by samples if there is none.
function decodeStacks(event) {
  const byPeriod = event.stacks.some(([, period]) => period > 0);
  const weigh = ([samples, period]) => byPeriod ? period : samples;
  const total = event.stacks.reduce((sum, row) => sum + weigh(row), 0);

  let frames = [];
  return event.stacks.map(row => {
    const [samples, period, shared] = row;
    frames = frames.slice(0, shared).concat(row.slice(3));
    if (shared === 0) {
      frames[0] += FIRST_THREAD;
    }
    return {frames, samples, period, share: weigh(row) / total, other: 0};
  });
}

// stacksOf returns the stacks of an event. In a differential graph the stacks of the
// other profile are among them: these have no width, and their share is in "other".
function stacksOf(index) {
  const stacks = decodeStacks(data.events[index]);
  if (!data.differential) {
    return stacks;
  }
  const others = decodeStacks(data.events[1 - index]);
  return stacks.concat(others.map(s => ({frames: s.frames, samples: 0, period: 0, share: 0, other: s.share})));
}

// framesInView returns a stack's frames from the top of a view down, or null if the view lacks the stack.
// A stack counts once, however often a recursive function is in it.
function framesInView(frames, mode, fn) {
  if (mode === "down") {
    return frames;
  }
  if (mode === "inverted") {
    return frames.slice().reverse();
  }
  if (!frames.includes(fn)) {
    return null;
  }
  if (mode === "callees") {
    return frames.slice(frames.indexOf(fn) + 1);
  }
  return frames.slice(0, frames.lastIndexOf(fn)).reverse();
}

// A Frame is a box of the graph. It finds its children when they are first
// asked for, so that a large profile costs only as much as is looked at.
class Frame {
  paths = []; // the stacks that pass through it, each with its frames in the view's order
  share = 0;
  other = 0;
  self = 0;
  samples = 0;
  period = 0;
  #children = null;

  constructor(label, parent) {
    this.label = label;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    this.start = 0; // its left edge, as a share
  }

  add(path) {
    const stack = path.stack;
    this.paths.push(path);
    this.share += stack.share;
    this.other += stack.other;
    this.samples += stack.samples;
    this.period += stack.period;
    if (this.depth === path.selfDepth) {
      this.self += stack.share;
    }
  }

  // children are those that have a width, in the order of their names.
  get children() {
    this.#children ??= this.#findChildren();
    return this.#children;
  }

  #findChildren() {
    const byLabel = new Map();
    for (const path of this.paths) {
      const label = path.frames[this.depth];
      if (label === undefined) {
        continue;
      }
      if (!byLabel.has(label)) {
        byLabel.set(label, new Frame(label, this));
      }
      byLabel.get(label).add(path);
    }

    const children = [...byLabel.values()].filter(child => child.share > 0);
    children.sort((a, b) => a.label - b.label);
    let start = this.start;
    for (const child of children) {
      child.start = start;
      start += child.share;
    }
    return children;
  }

  // lineage returns the frames from below the root down to this one.
  lineage() {
    const frames = [];
    for (let frame = this; frame.parent; frame = frame.parent) {
      frames.push(frame);
    }
    return frames.reverse();
  }

  // follow goes down along labels, as far as they exist.
  follow(ids) {
    let frame = this;
    for (const id of ids) {
      const child = frame.children.find(c => c.label === id);
      if (!child) {
        break;
      }
      frame = child;
    }
    return frame;
  }
}

const isAboutFunction = mode => mode === "callers" || mode === "callees";

// selfDepth returns the row of a view that has a stack's innermost frame, or -1.
function selfDepth(stack, frames, mode, fn) {
  if (mode === "inverted") {
    return 1;
  }
  if (mode === "callers") {
    return stack.frames.at(-1) === fn ? 0 : -1;
  }
  return frames.length;
}

function buildTree(stacks, mode, fn) {
  const root = new Frame(isAboutFunction(mode) ? fn : ALL, null);
  for (const stack of stacks) {
    const frames = framesInView(stack.frames, mode, fn);
    if (frames) {
      root.add({stack, frames, selfDepth: selfDepth(stack, frames, mode, fn)});
    }
  }
  return root;
}

// sumFunctions returns the shares of each function. A stack adds to a function's total once.
function sumFunctions(stacks) {
  const sums = [];
  for (const stack of stacks) {
    for (const id of stack.frames) {
      const sum = sums[id] ??= {id, name: labels[id].name, self: 0, total: 0, otherSelf: 0, lastStack: null};
      if (sum.lastStack !== stack) {
        sum.lastStack = stack;
        sum.total += stack.share;
      }
    }
    const innermost = sums[stack.frames.at(-1)];
    innermost.self += stack.share;
    innermost.otherSelf += stack.other;
  }
  return sums.filter(sum => isFunction(sum.id));
}

// rise returns the change from before to after, given the shares in the shown profile and in the other.
function rise(event, shown, other) {
  return event === 0 ? shown - other : other - shown;
}

// percent never rounds a share that exists to nothing.
function percent(share) {
  const text = (100 * share).toFixed(2);
  return share > 0 && text === "0.00" ? "<0.01%" : text + "%";
}

function points(change) {
  const size = Math.abs(100 * change).toFixed(2);
  if (size === "0.00") {
    return size;
  }
  return (change > 0 ? "+" : "-") + size;
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}
