// The Data page's controls. Each change joins the address as a step, until the server has stored
// the new recipe and its id takes their place.

const LARGEST_RECIPE_BYTES = 2 ** 21;

const recipe = {
  // Each change as [the data before, the data after], for Undo.
  past: [],
  // The page to go to once the steps under way have worked.
  then: null,
  markup: new WeakMap(),

  step(step, source = null) {
    // A refused change leaves the markup as it was, and its control must still be set back.
    delete parts.digests[`form:${source?.closest(".form")?.id}`];
    this.then = source?.dataset.then ?? null;
    gate.set({ edit: JSON.stringify([...JSON.parse(address.query.edit ?? "[]"), step]) });
  },

  // Leaves the data as it was in the browser's history, so that Back undoes the change.
  changed(data) {
    const { data: before = null } = address.query;
    const href = (data) => address.href("data", address.merge({}, { data }));
    history.replaceState(null, "", href(before));
    history.pushState(null, "", href(data));
    address.left.delete(`data ${address.query.data}`);
    address.inherit(address.query.data, data);
    this.past.push([before, data]);
  },

  moveOn(data) {
    const page = this.then;
    this.then = null;
    // Once the drawing that brought the news has put its id into the address.
    if (page) setTimeout(() => address.go(page, data));
  },

  lastChange(data) {
    return this.past.findLastIndex(([, after]) => after === data);
  },

  offerUndo(data) {
    document.getElementById("undo").ariaDisabled = this.lastChange(data) < 0;
  },

  undo() {
    const last = this.lastChange(address.query.data);
    if (last < 0) return;
    const [[before, after]] = this.past.splice(last);
    files.follow(after, before);
    gate.set({ data: before, edit: null });
    this.offerUndo(before);
  },

  // Replaces a form's markup, and keeps what the user is in the middle of.
  fill(id, markup) {
    const form = document.getElementById(id);
    const same = this.markup.get(form) === markup;
    const focused = form.contains(document.activeElement) ? document.activeElement : null;
    const typing = focused?.type === "text" && focused.value !== (focused.dataset.sent ?? focused.defaultValue);
    const [unfolded, ticked] = ["details[open]", ":checked[id]"].map((kept) => [...form.querySelectorAll(kept)]);
    this.markup.set(form, markup);
    form.innerHTML = markup;

    const twin = (element) => form.querySelector(`[id="${element.id}"]`);
    for (const details of unfolded) twin(details)?.toggleAttribute("open", true);
    for (const box of ticked) if (twin(box)) twin(box).checked = true;
    const next = focused && twin(focused);
    // What could not be added stays in its box, to be corrected.
    if (next && (typing || (same && next.dataset.adds))) next.value = focused.value;
    if (focused) (next ?? form.closest("[tabindex]"))?.focus({ preventScroll: true });
    if (id === "find-box" && markup) form.firstChild.value = address.query.find ?? "";
    ticks.count();
    this.offerUndo(address.query.file ? undefined : address.query.data);
  },

  // Asks for the order of a category's levels.
  order(select, column) {
    const dialog = document.getElementById("level-order");
    const list = dialog.querySelector("select");
    dialog.querySelector("b").textContent = select.closest("tr").querySelector("th label").textContent;
    list.replaceChildren(...JSON.parse(select.dataset.levels).map((level) => new Option(level, level)));
    Object.assign(list, { size: Math.min(Math.max(list.length, 2), 12), selectedIndex: 0 });
    select.selectedIndex = [...select.options].findIndex((option) => option.defaultSelected);
    dialog.returnValue = "";
    dialog.onclose = () => {
      const ordered = [...list.options].map((option) => option.value);
      if (dialog.returnValue) this.step({ columns: [column], use: { ordered } }, select);
    };
    dialog.showModal();
  },

  moveLevel(down) {
    const [level] = document.querySelector("#level-order select").selectedOptions;
    if (down) level?.nextElementSibling?.after(level);
    else level?.previousElementSibling?.before(level);
    if (level) level.selected = true;
  },

  // For a value that a list does not offer.
  typeInstead(select) {
    const box = make("input", { type: "text" });
    for (const { name, value } of select.attributes) box.setAttribute(name, value);
    select.replaceWith(box);
    box.focus();
  },
};

// The ticks that choose columns to be set at once.
const ticks = {
  last: null,
  boxes: () => [...document.querySelectorAll("#column-list tbody [type=checkbox]")],

  // The ticked positions, or with the tick in the header the search that finds them on all pages.
  chosen() {
    if (document.getElementById("tick-all").checked) return address.query.find ?? "";
    return this.boxes().filter((box) => box.checked).map((box) => Number(box.closest("tr").dataset.column));
  },

  clicked(box, range) {
    const boxes = this.boxes();
    const [first, last] = [range ? boxes.indexOf(this.last) : -1, boxes.indexOf(box)];
    if (last < 0) for (const each of boxes) each.checked = box.checked;
    else document.getElementById("tick-all").checked = false;
    if (first >= 0 && last >= 0) {
      for (const each of boxes.slice(Math.min(first, last), Math.max(first, last) + 1)) each.checked = box.checked;
    }
    this.last = box;
    this.count();
  },

  count() {
    const [all, bar] = ["tick-all", "bulk"].map((id) => document.getElementById(id));
    if (!bar) return;
    if (all?.checked) for (const box of this.boxes()) box.checked = true;
    const count = all?.checked ? Number(all.dataset.count) : this.boxes().filter((box) => box.checked).length;
    bar.hidden = !count;
    bar.querySelector("output").textContent = `${count.toLocaleString("en")} ticked`;
  },
};

parts.kinds.form = (id, markup) => recipe.fill(id, markup);

Object.assign(actions, {
  undo: () => recipe.undo(),
  discard: () => gate.set({ file: null, name: null, edit: null }),
  "level-up": () => recipe.moveLevel(false),
  "level-down": () => recipe.moveLevel(true),
  "level-keep": () => document.getElementById("level-order").close("keep"),
  "level-cancel": () => document.getElementById("level-order").close(),
  "open-recipe": () =>
    files.pick(async (file) => {
      if (file.size > LARGEST_RECIPE_BYTES) return files.refuse(file, "It is too large to be a recipe.");
      recipe.step({ recipe: await file.text() });
    }),
  "open-hierarchy": () => files.pick((file) => files.send(file, (hierarchy) => recipe.step({ hierarchy }))),
  "reuse-recipe": () => {
    const like = document.querySelector("#data-name a")?.dataset.data;
    if (like) files.pick((file) => files.upload(file, [{ like }]));
  },
});

document.addEventListener("change", ({ target }) => {
  const { setting, adds, use } = target.dataset ?? {};
  const { value } = target;
  if (!(setting || adds || use)) return;
  if (setting && value === "…") return recipe.typeInstead(target);
  target.dataset.sent = value;
  if (setting) recipe.step({ set: { [setting]: value || null } }, target);
  if (adds && value.trim()) recipe.step({ add: { [adds]: value.trim() } }, target);
  if (!use) return;
  const row = target.closest("tr");
  if (row && value === "ordered") return recipe.order(target, Number(row.dataset.column));
  recipe.step({ columns: row ? [Number(row.dataset.column)] : ticks.chosen(), use: { [use]: value } }, target);
});

document.addEventListener("change", ({ target }) => {
  const ends = [...(target.closest?.(".setting .span")?.children ?? [])].map((end) => end.value);
  if (ends.length && ends.every(Boolean)) recipe.step({ span: ends.map(Number) }, target);
});

document.addEventListener("input", ({ target }) => {
  if (target.id !== "find") return;
  const all = document.getElementById("tick-all");
  if (all?.checked) all.click();
  gate.set({ find: target.value, from: null });
});

document.addEventListener("click", (event) => {
  const button = event.target.closest?.("[data-step]");
  if (button) recipe.step(JSON.parse(button.dataset.step), button);
  if (event.target.matches?.("#column-list [type=checkbox]")) ticks.clicked(event.target, event.shiftKey);
  if (event.target.matches?.("#pager button")) document.getElementById("column-list").scrollTop = 0;
});

// A link that is clicked straight out of a text box must not outrun that box's change. A file or a
// change that has failed is left behind.
document.addEventListener(
  "click",
  (event) => {
    const link = followedLink(event, "a[data-page]");
    if (!link) return;
    if (address.page !== "data") return void (recipe.then = "returns" in link.dataset ? address.page : null);
    if (!gate.busy || !address.query.edit || link.dataset.page === "data") {
      return address.change({ file: null, name: null, edit: null });
    }
    event.preventDefault();
    event.stopPropagation();
    recipe.then = link.dataset.page;
  },
  { capture: true },
);

document.addEventListener("keydown", (event) => {
  const down = { ArrowDown: true, ArrowUp: false }[event.key];
  if (down === undefined) return;
  if (event.target.matches?.("#level-order select") && event.altKey) recipe.moveLevel(down);
  else if (event.target.matches?.("#column-list tbody [type=checkbox]")) {
    const boxes = ticks.boxes();
    boxes[boxes.indexOf(event.target) + (down ? 1 : -1)]?.focus();
  } else return;
  event.preventDefault();
});
