// Saved analyses: saving one, listing them, and the files that are given to one.

const analyses = {
  // A zip's first member is named from its 31st byte on.
  async isOne(file) {
    return file.name.endsWith(".cdeck") || (await file.slice(30, 43).text()) === "analysis.json";
  },

  open(query) {
    address.open(address.href("analysis", query));
  },

  async list() {
    const holder = document.getElementById("analyses");
    if (!holder) return;
    const stored = await ask("analyses").catch(() => []);
    const links = stored.map(({ id, name, summary, saved }) => {
      const title = `${summary} · ${myData.when(saved)}`;
      return make("a", { href: address.href("analysis", { analysis: id }), title }, name, make("small", {}, title));
    });
    holder.replaceChildren(...links);
  },
};

// From here on, each page of this data shows what was saved of it.
parts.kinds.analysis = (_, { data, views }) => {
  document.title = "Saved analysis · clusterdeck";
  if (!data) return;
  address.unnamed = { data, selection: views.segments?.selection };
  for (const page of Object.keys(CARRIED)) address.left.delete(`${page} ${data}`);
  for (const [page, query] of Object.entries(views)) address.left.set(`${page} ${data}`, query);
};

Object.assign(actions, {
  labelFile: () => actions.browse(),
  findData: () => files.pick((file) => files.send(file, (source) => gate.set({ source }))),
  async forgetAnalysis() {
    const id = address.query.analysis;
    if (!confirm("Delete this saved analysis? Its data and any downloaded copy stay.")) return;
    await ask(`stored/analyses/${encodeURIComponent(id)}`, { method: "DELETE" }).then(
      () => address.go("data", address.shown().data),
      (error) => progress.show({ state: "failed", text: error.message }),
    );
  },
});

// The link's own address is that of the last drawing, which a rename may have overtaken.
document.addEventListener("click", (event) => {
  const link = followedLink(event, '[data-action="saveAnalysis"]');
  if (!link) return;
  event.preventDefault();
  const { data } = Object.fromEntries(new URL(link.href).searchParams);
  analyses.open({ data, saving: new URLSearchParams(address.query).toString() });
});
