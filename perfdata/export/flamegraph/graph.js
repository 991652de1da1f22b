// The picture: where frames go, and how they are painted. Measures are in CSS pixels.

const ROW = 18;
const PADDING = 3;
const FEWEST_LETTERS = 4;
const NARROWEST_MATCH = 2;
const DIMMED = 0.45; // the opacity of frames above the zoom, and of those that a search has not found
const FAINTEST_TEXT = 0.75;
const MATCH_COLOUR = "#9c1fb8";
const FULL_COLOUR_AT = 0.2; // the change in share that gets the strongest red or blue

function nameColour(id) {
  if (!isFunction(id)) {
    return "hsl(0 0% 85%)";
  }
  let hash = 0;
  for (const letter of labels[id].name) {
    hash = (hash * 31 + letter.codePointAt(0)) % 9973;
  }
  if (labels[id].kernel) {
    return `hsl(${195 + hash % 25} 60% ${66 + hash % 11}%)`;
  }
  return `hsl(${10 + hash % 38} 85% ${64 + hash % 11}%)`;
}

function changeColour(change) {
  const strength = Math.sqrt(Math.min(1, Math.abs(change) / FULL_COLOUR_AT));
  const faded = 235 - 125 * strength;
  return change > 0 ? `rgb(235 ${faded} ${faded})` : `rgb(${faded} ${235 - 80 * strength} 235)`;
}

// fitted returns as much of a label as a number of letters can show.
function fitted(label, room) {
  if (label.name.length <= room) {
    return label.name;
  }
  const short = label.short ?? label.name;
  return short.length <= room ? short : short.slice(0, room - 1) + "…";
}

// A Graph paints the rows that are in view on a canvas, which stays in place while its container scrolls.
class Graph {
  view = $("view");
  canvas = $("graph");
  rows = []; // for each depth, its boxes from left to right
  zoom = null;
  selected = null;

  constructor(search) {
    this.search = search;
  }

  // layOut places the zoomed frame, with its ancestors above it and its descendants below.
  layOut(zoom, event) {
    this.zoom = zoom;
    this.event = event;
    this.rows = [];
    if (zoom.share > 0) {
      for (let frame = zoom.parent; frame; frame = frame.parent) {
        this.rows[frame.depth] = [{frame, left: 0, width: this.view.clientWidth}];
      }
      this.#placeDescendants();
    }
    $("space").style.height = this.rows.length * ROW + "px";
  }

  // Of the frames that are narrower than a pixel, a row gets one for each pixel,
  // and one more if that leads to a match. So no match is too small to be seen.
  #placeDescendants() {
    const scale = this.view.clientWidth / this.zoom.share;
    let frames = [this.zoom];
    while (frames.length > 0) {
      const row = [];
      let takenPixel = -1;
      let matchPixel = -1;
      for (const frame of frames) {
        const left = (frame.start - this.zoom.start) * scale;
        const width = frame.share * scale;
        const pixel = Math.floor(left);
        if (width < 1) {
          if (pixel !== matchPixel && this.#leadsToMatch(frame)) {
            matchPixel = pixel;
          } else if (pixel === takenPixel) {
            continue;
          }
        }
        takenPixel = pixel;
        row.push({frame, left, width});
      }
      this.rows[frames[0].depth] = row;
      frames = row.flatMap(box => box.frame.children);
    }
  }

  #leadsToMatch(frame) {
    const hasMatchBelow = path => path.frames.findLastIndex(id => this.search.has(id)) >= frame.depth - 1;
    return this.search.matches !== null && frame.paths.some(hasMatchBelow);
  }

  paint() {
    const width = this.view.clientWidth;
    const height = Math.min(this.view.clientHeight, this.rows.length * ROW);
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.width = width + "px";
    this.canvas.style.height = height + "px";

    const top = this.view.scrollTop;
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -top);
    context.font = "12px ui-monospace, monospace";
    context.textBaseline = "middle";
    this.letterWidth = context.measureText("m").width;

    // Matches come last, since a narrow one is widened over its neighbours.
    const boxes = this.rows.slice(Math.floor(top / ROW), Math.ceil((top + height) / ROW)).flat();
    const matches = boxes.filter(box => this.search.has(box.frame.label));
    const dimmed = this.search.matches?.includes(true);
    for (const box of boxes) {
      context.globalAlpha = dimmed || box.frame.depth < this.zoom.depth ? DIMMED : 1;
      this.#paintBox(context, box, this.#colour(box.frame), "#000");
    }
    context.globalAlpha = 1;
    for (const box of matches) {
      const left = Math.min(box.left, width - NARROWEST_MATCH);
      this.#paintBox(context, {...box, left, width: Math.max(box.width, NARROWEST_MATCH)}, MATCH_COLOUR, "#fff");
    }

    const selected = boxes.find(box => box.frame === this.selected);
    if (selected) {
      context.strokeRect(selected.left + 0.5, selected.frame.depth * ROW + 0.5, selected.width - 1, ROW - 2);
    }
  }

  #colour(frame) {
    if (data.differential) {
      return changeColour(rise(this.event, frame.share, frame.other));
    }
    return labels[frame.label].colour ??= nameColour(frame.label);
  }

  #paintBox(context, {frame, left, width}, fill, ink) {
    const y = frame.depth * ROW;
    const gap = width > PADDING ? 1 : 0;
    context.fillStyle = fill;
    context.fillRect(left, y, Math.max(width - gap, 0.5), ROW - 1);

    const room = Math.floor((width - 2 * PADDING) / this.letterWidth);
    if (room >= FEWEST_LETTERS) {
      context.globalAlpha = Math.max(context.globalAlpha, FAINTEST_TEXT);
      context.fillStyle = ink;
      context.fillText(fitted(labels[frame.label], room), left + PADDING, y + ROW / 2, width - PADDING);
    }
  }

  frameAt({clientX, clientY}) {
    const bounds = this.canvas.getBoundingClientRect();
    const x = clientX - bounds.left;
    const row = this.rows[Math.floor((clientY - bounds.top + this.view.scrollTop) / ROW)] ?? [];
    return row.find(box => box.left <= x && x < box.left + Math.max(box.width, 1))?.frame;
  }

  // neighbour returns the frame that is a number of steps to the right of another, if there is one.
  neighbour(frame, steps) {
    const row = this.rows[frame.depth] ?? [];
    return row[row.findIndex(box => box.frame === frame) + steps]?.frame;
  }

  // scrollToZoom puts the zoomed frame near the top, below a few of its ancestors.
  scrollToZoom() {
    const ancestorsInView = 3;
    this.view.scrollTop = (this.zoom.depth - ancestorsInView) * ROW;
  }

  // reveal scrolls no further than it takes to see a frame.
  reveal(frame) {
    const y = frame.depth * ROW;
    this.view.scrollTop = Math.min(y, Math.max(this.view.scrollTop, y + ROW - this.view.clientHeight));
  }
}
