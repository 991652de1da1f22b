// The table of functions.

const ROWS_AT_A_TIME = 200;

function element(tag, text, className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className;
  return made;
}

function buttonCell(tag, text, className, onclick) {
  const button = element("button", text);
  button.onclick = onclick;
  const cell = element(tag, "", className);
  cell.append(button);
  return cell;
}

// A Table lists the functions of an event, or those that a search has found.
class Table {
  #limit = ROWS_AT_A_TIME;
  #columns = [
    {key: "self", title: "Self", text: sum => percent(sum.self)},
    {key: "total", title: "Total", text: sum => percent(sum.total)},
  ];
  #headings = new Map();

  constructor({onSort, onChoose, onMore}) {
    this.onChoose = onChoose;
    if (data.differential) {
      const text = sum => points(sum.change) + (labels[sum.id].significant ? "*" : "");
      this.#columns.unshift({key: "change", title: "Change", text});
    }

    for (const {key, title} of [...this.#columns, {key: "name", title: "Function"}]) {
      this.#headings.set(key, buttonCell("th", title, key, () => onSort(key)));
    }
    $("columns").append(...this.#headings.values());
    $("more").onclick = () => {
      this.#limit += ROWS_AT_A_TIME;
      onMore();
    };
  }

  // show sorts names from A and figures from the largest, unless the state says "reversed".
  show(sums, state) {
    for (const sum of sums) {
      sum.change = rise(state.event, sum.self, sum.otherSelf);
    }
    const byName = state.sort === "name";
    const order = byName ? (a, b) => a.id - b.id : (a, b) => b[state.sort] - a[state.sort];
    const sorted = sums.slice().sort(state.reversed ? (a, b) => order(b, a) : order);

    const direction = byName === state.reversed ? "descending" : "ascending";
    for (const [key, heading] of this.#headings) {
      heading.setAttribute("aria-sort", key === state.sort ? direction : "none");
    }

    $("rows").replaceChildren(...sorted.slice(0, this.#limit).map(sum => this.#row(sum, state)));
    $("more").hidden = sorted.length <= this.#limit;
    $("more").textContent = `Show more of ${count(sorted.length, "function")}`;
  }

  #row(sum, state) {
    const label = labels[sum.id];
    const lettersInColumn = 36;
    const text = label.name.length > lettersInColumn && label.short ? `${label.short} · ${label.name}` : label.name;
    const name = buttonCell("td", text, label.kernel ? "name kernel" : "name", () => this.onChoose(sum.id));
    name.title = label.name;

    const row = element("tr", "", sum.id === state.fn ? "chosen" : "");
    row.append(...this.#columns.map(column => element("td", column.text(sum))), name);
    return row;
  }
}
