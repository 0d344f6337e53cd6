// A table of patterns: picking, starring and dismissing its rows, and the search and filters above.

const patterns = {
  has: (data, mark) => Boolean(data?.at(-1).includes(mark)),

  starColumn: {
    colId: "star",
    headerName: "★",
    headerTooltip: "Click to star. Keys on a row: Enter opens it, S stars it, K dismisses it as known.",
    valueGetter: ({ data }) => data && (patterns.has(data, "starred") ? "★" : "☆"),
    cellClass: "star",
    width: 36,
    sortable: false,
    resizable: false,
    suppressMovable: true,
  },

  // Picks pile up until the server has answered them, so that quick clicks lose none.
  send(picks) {
    gate.set({ pick: [address.query.pick, picks].filter(Boolean).join("\n") });
  },

  toggle(data, mark) {
    this.send(JSON.stringify([this.has(data, mark) ? "remove" : "add", mark, JSON.parse(data.at(-2))]));
  },

  wire(api) {
    const open = ({ data, column }) =>
      column.getColId() === "star" ? this.toggle(data, "starred") : gate.set({ pattern: data.at(-2) });
    api.setGridOption("rowClassRules", { chance: ({ data }) => this.has(data, "chance") });
    api.setGridOption("rowSelection", { mode: "singleRow", checkboxes: false });
    api.addEventListener("cellClicked", (cell) => cell.data && open(cell));
    api.addEventListener("cellKeyDown", (cell) => {
      const { key, ctrlKey, metaKey, altKey } = cell.event;
      if (!cell.data || ctrlKey || metaKey || altKey) return;
      const mark = { s: "starred", k: "known" }[key.toLowerCase()];
      if (mark) this.toggle(cell.data, mark);
      else if (key === "Enter" || key === " ") open(cell);
    });
  },

  markPicked(api) {
    api.forEachNode((node) => {
      const isPicked = Boolean(node.data) && node.data.at(-2) === address.query.pattern;
      if (node.isSelected() !== isPicked) node.setSelected(isPicked);
    });
  },

  // The item that a box names, in any letter case, or else the first that holds its text.
  named(text) {
    const names = [...document.querySelectorAll("#items option")].map(({ value }) => value);
    const loose = text.trim().toLowerCase();
    const tests = [(name) => name === text, (name) => name.trim().toLowerCase() === loose, (name) => name.toLowerCase().includes(loose)];
    return tests.reduce((found, test) => found ?? names.find(test), undefined) ?? text;
  },

  // Takes the item out of a box that suggests items, and hands it to `use`.
  onItem(selector, use) {
    const take = ({ target }) => {
      if (!target.matches?.(selector) || !target.value.trim()) return;
      use(this.named(target.value), target);
      target.value = "";
    };
    document.addEventListener("keydown", (event) => event.key === "Enter" && take(event));
    // A choice from the list, unlike typing, has no kind of input or replaces the text.
    document.addEventListener("input", (event) => (event.inputType ?? "insertReplacementText") === "insertReplacementText" && take(event));
  },
};

// Like `html`, but the text of boxes and open menus stay as the user has them.
parts.kinds.live = (id, markup) => {
  const element = document.getElementById(id);
  const open = [...element.querySelectorAll("details[open]")].map((menu) => menu.id);
  const fields = [...element.querySelectorAll(":is(input, select)[id]:not([type=checkbox])")];
  const restore = () => {
    for (const { id, value } of fields) {
      const field = document.getElementById(id);
      if (field && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
    }
    for (const menu of open) document.getElementById(menu)?.toggleAttribute("open", true);
    for (const box of element.querySelectorAll("[data-types]")) box.value = address.query[box.dataset.types] ?? "";
  };
  parts.refill(element, markup, { restore, fallback: "button", preventScroll: true });
};

patterns.onItem("[data-filters]", (item) => {
  patterns.send(JSON.stringify(["add", document.getElementById("item-place").value, item]));
});

document.addEventListener("click", ({ target }) => {
  const picks = target.closest?.("[data-pick]")?.dataset.pick;
  if (picks) patterns.send(picks);
  if (!target.closest?.("#column-menu")) document.getElementById("column-menu")?.removeAttribute("open");
});

document.addEventListener("input", ({ target }) => {
  if (target.dataset?.types) gate.set({ [target.dataset.types]: target.value });
});

document.addEventListener("change", ({ target }) => {
  const { starts, column } = target.dataset ?? {};
  if (starts) {
    const box = document.getElementById(starts);
    const sign = /^(p_|length|imbalance)/.test(target.value) ? "<=" : ">=";
    box.value = [box.value.trim(), `${target.value} ${sign} `].filter(Boolean).join(", ");
    target.value = "";
    box.focus();
  }
  if (column) {
    const others = (address.query.columns ?? "").split(",").filter((name) => name && name.replace("-", "") !== column);
    gate.set({ columns: [...others, (target.checked ? "" : "-") + column].join(",") });
  }
});
