// The list of what this user has stored, from which they delete it.

// For each kind: what it is called, the link that opens it, and what deleting it takes along.
const STORED_KINDS = {
  files: ["File", ({ recipes }) => recipes[0] && ["data", { data: recipes[0].id }], "Its recipes go too, and every link to it stops working. Saved analyses stay."],
  datasets: ["Recipe", ({ id }) => ["data", { data: id }], "Links that use this recipe stop working. Its file stays."],
  analyses: ["Analysis", ({ id }) => ["analysis", { analysis: id }], "Links to it stop working. Its data stays."],
  waiting: ["Upload", () => null, "A page that uses it will ask for it again."],
  selections: ["Selections", () => null, "Links that name one stop working. Saved analyses keep theirs."],
};

const myData = {
  hasDeleted: false,
  // The ids of the last list, and those that have left it.
  listed: [],
  gone: new Set(),

  when: (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),

  size(bytes) {
    const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1) / 0.9995) / 3));
    return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
  },

  async show(done = "") {
    const note = document.getElementById("my-data-note");
    try {
      const { items, used, quota, visitor } = await ask("stored");
      const room = quota ? `${this.size(used.size)} of ${this.size(quota.size)} used` : `${this.size(used.size)} used`;
      const count = `${used.count.toLocaleString()}${quota ? ` of ${quota.count.toLocaleString()}` : ""} item${used.count === 1 && !quota ? "" : "s"}`;
      document.getElementById("room-used").textContent = [room, count, visitor && `visitor ${visitor}`].filter(Boolean).join(" · ");
      document.getElementById("my-items").replaceChildren(this.table(items));
      document.getElementById("delete-everything").disabled = !items.length;
      const kept = new Set(items.flatMap((item) => [item, ...item.recipes]).map(({ id }) => id));
      for (const id of this.listed) if (!kept.has(id)) this.gone.add(id);
      this.listed = [...kept];
      if (done) files.keep(files.recent().filter(({ data }) => !this.gone.has(data)));
      note.textContent = done || (visitor ? "Only this browser lists these. Whoever has a link to one can open it." : "");
    } catch (error) {
      note.textContent = error.message;
    }
  },

  table(items) {
    if (!items.length) return make("p", {}, "Nothing is stored. Files that you load and analyses that you save will be listed here.");
    const heads = ["Kind", "Name", "Size", "Stored", "Action"].map((text) => make("th", { scope: "col" }, text));
    return make("table", {}, make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...items.map((item) => this.line(item))));
  },

  line(item, isOfFile = false) {
    const [kind, opens, along] = STORED_KINDS[item.kind];
    const [title, about] = isOfFile ? [item.about, ""] : [item.name, item.about];
    const link = opens(item);
    const name = make("td", {}, link ? make("a", { href: address.href(...link) }, title) : title, make("small", {}, about));
    const what = item.id ? `${kind.toLowerCase()} “${title}”` : title;
    const onclick = () => this.delete(["stored", item.kind, item.id].filter(Boolean).join("/"), what, along);
    const remove = make("button", { className: "quiet", ariaLabel: `Delete ${what}`, onclick }, "Delete");
    const cells = [this.size(item.size), this.when(item.time), remove].map((content) => make("td", {}, content));
    const line = make("tr", { className: isOfFile ? "of-file" : "" }, make("td", {}, kind), name, ...cells);
    // The only recipe of a file goes with that file.
    if (item.recipes.length > 1) name.append(this.unfolder(line, item.recipes));
    return line;
  },

  unfolder(line, recipes) {
    let lines = [];
    const button = make("button", { className: "quiet", ariaExpanded: "false" }, `${recipes.length.toLocaleString()} recipes`);
    button.onclick = () => {
      for (const each of lines) each.remove();
      lines = lines.length ? [] : recipes.map((each) => this.line(each, true));
      line.after(...lines);
      button.ariaExpanded = String(lines.length > 0);
    };
    return button;
  },

  async delete(route, what, along) {
    if (!confirm(`Delete ${what} for good? ${along}`)) return;
    this.hasDeleted = true;
    const done = await ask(route, { method: "DELETE" }).then(() => `Deleted ${what}.`, (error) => error.message);
    await this.show(done);
    document.querySelector('[data-action="closeMyData"]').focus();
  },

  // The pages remember views of what has gone, so they start afresh.
  leave() {
    const { data } = address.query;
    location.replace(address.href("data", data && !this.gone.has(data) ? { data } : {}));
  },
};

Object.assign(actions, {
  myData() {
    const dialog = document.getElementById("my-data");
    dialog.onclose = () => myData.hasDeleted && myData.leave();
    dialog.showModal();
    myData.show();
  },
  closeMyData: () => document.getElementById("my-data").close(),
  deleteEverything: () => myData.delete("stored", "all your files, recipes, selections and analyses", "Every link to them stops working."),
});
