// The URL holds the view. This file reads and writes it, and moves between pages.

const address = {
  page: "",
  query: {},
  visit: 0,
  // What each page last showed of each data set, so that coming back finds it unchanged.
  left: new Map(),
  timer: 0,

  href(page, query) {
    const text = new URLSearchParams(query).toString();
    return text ? `${page}?${text}` : page;
  },

  // A null or empty value takes its parameter out.
  merge(query, changes) {
    const entries = Object.entries({ ...query, ...changes });
    const kept = entries.filter(([, value]) => value !== null && value !== "");
    return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
  },

  change(changes) {
    this.query = this.merge(this.query, changes);
    // Browsers refuse history calls at the rate of a drag, so they are spaced out.
    this.timer ||= setTimeout(() => this.write(), 400);
  },

  write() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.left.set(`${this.page} ${this.query.data}`, this.query);
    const href = this.href(this.page, this.query);
    if (new URL(href, location).href !== location.href) history.replaceState(null, "", href);
    for (const link of document.querySelectorAll("#top nav a")) {
      link.href = this.target(link.dataset.page, this.query.data);
      if (link.dataset.page === this.page) {
        link.setAttribute("aria-current", "page");
        document.title = `${link.textContent} · clusterdeck`;
      } else link.removeAttribute("aria-current");
    }
  },

  target(page, data) {
    const query = this.left.get(`${page} ${data}`) ?? (data ? { data } : {});
    // Without a named file, each page has a demo of its own, to which the rows would not apply.
    const shared = data && data === this.query.data ? { selection: this.query.selection ?? null } : {};
    if (page === "map") Object.assign(shared, this.clustering(data));
    return this.href(page, this.merge(query, shared));
  },

  // The Map page can colour its rows by the clusters that the Cluster page last showed.
  clustering(data) {
    const query = this.left.get(`cluster ${data}`);
    if (!query) return {};
    const unused = { data: null, selection: null, picked: null, zoom: null, tool: null, plot: null, layer: null, large: null };
    return { clustering: new URLSearchParams(this.merge({ method: "kmeans", ...query }, unused)).toString() };
  },

  go(page, data) {
    this.write();
    history.pushState(null, "", this.target(page || this.page, data));
    this.enter();
  },

  async enter() {
    gate.stop();
    this.page = location.pathname.split("/").pop();
    this.query = Object.fromEntries(new URLSearchParams(location.search));
    this.write();
    const visit = ++this.visit;
    dash_clientside.set_props("route", { data: { page: this.page, visit } });
    await until(() => visit !== this.visit || document.getElementById(`visit-${visit}`));
    if (visit === this.visit && document.getElementById("main-view")) gate.open();
  },
};

// Resolves with the first truthy value of `test`, which is tried once a frame.
function until(test, seconds = 60) {
  const deadline = performance.now() + 1000 * seconds;
  return new Promise((resolve) => {
    const attempt = () => {
      const value = test();
      if (value || performance.now() > deadline) resolve(value);
      else requestAnimationFrame(attempt);
    };
    attempt();
  });
}

addEventListener("popstate", () => address.enter());

document.addEventListener("click", (event) => {
  const link = event.target.closest?.("a[data-page]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  address.go(link.dataset.page, link.dataset.data ?? address.query.data);
});

window.dash_clientside = {
  ...window.dash_clientside,
  deck: {
    start: () => void address.enter(),
    controlChanged: () => void controls.changed(dash_clientside.callback_context.inputs_list[0]),
  },
};
