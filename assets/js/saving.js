// Saved analyses: saving one, listing them, and the files that are given to one.

const ANALYSES_KEY = "clusterdeck-analyses";

const analyses = {
  known: () => JSON.parse(localStorage.getItem(ANALYSES_KEY) ?? "[]"),

  keep(id, listing = null) {
    const others = this.known().filter((each) => each.id !== id);
    localStorage.setItem(ANALYSES_KEY, JSON.stringify(listing ? [listing, ...others] : others));
  },

  // A zip's first member is named from its 31st byte on.
  async isOne(file) {
    return file.name.endsWith(".cdeck") || (await file.slice(30, 43).text()) === "analysis.json";
  },

  open(query) {
    address.write();
    history.pushState(null, "", address.href("analysis", query));
    address.enter();
  },

  // A server that others can reach names none, and then each browser lists its own.
  async list() {
    const holder = document.getElementById("analyses");
    if (!holder) return;
    const stored = await fetch("api/analyses").then((answer) => answer.json(), () => []);
    const links = (stored ?? this.known()).map(({ id, name, summary, saved }) => {
      const [link, about] = ["a", "small"].map((tag) => document.createElement(tag));
      const when = new Date(1000 * saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      about.textContent = `${summary} · ${when}`;
      Object.assign(link, { href: address.href("analysis", { analysis: id }), title: about.textContent });
      link.append(name, about);
      return link;
    });
    holder.replaceChildren(...links);
  },
};

// From here on, each page of this data shows what was saved of it.
parts.kinds.analysis = (_, { listing, data, views }) => {
  analyses.keep(listing.id, listing);
  document.title = "Saved analysis · clusterdeck";
  if (!data) return;
  for (const page of Object.keys(CARRIED)) address.left.delete(`${page} ${data}`);
  for (const [page, query] of Object.entries(views)) address.left.set(`${page} ${data}`, query);
};

Object.assign(actions, {
  labelFile: () => actions.browse(),
  findData: () => recipe.pickFile((file) => files.send(file, (source) => gate.set({ source }))),
  async forgetAnalysis() {
    const id = address.query.analysis;
    if (!confirm("Remove this saved analysis? Its data and any downloaded copy stay.")) return;
    await fetch(`api/analyses/${encodeURIComponent(id)}`, { method: "DELETE" });
    analyses.keep(id);
    address.go("data", address.query.data);
  },
});

// The link's own address is that of the last drawing, which a rename may have overtaken.
document.addEventListener("click", (event) => {
  if (!event.target.closest?.('[data-action="saveAnalysis"]') || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { data } = Object.fromEntries(new URL(event.target.closest("a").href).searchParams);
  analyses.open({ data, saving: new URLSearchParams(address.query).toString() });
});
