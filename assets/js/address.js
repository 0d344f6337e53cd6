// The URL holds the view. This file reads and writes it, and moves between pages.

// These show one clustering.
const SHARING_PAGES = ["cluster", "sensitivity", "segments"];
// The URL parameter in which a page's query travels to the pages that build on it.
const CARRIED = {
  cluster: { as: "clustering", to: ["map", "rules", "journeys"] },
  map: { as: "mapping", to: ["segments"] },
  rules: { as: "mining", to: ["segments"] },
  journeys: { as: "following", to: ["segments"] },
};

const address = {
  page: "",
  query: {},
  visit: 0,
  // The data and selection that a page's links lead to, where its own address must not name them.
  unnamed: {},
  // What each page last showed of each data set, so that coming back finds it unchanged.
  left: new Map(),
  timer: 0,
  // The methods and the parameters that make up a clustering, once the server has named them.
  sharing: null,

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
    this.shareClustering();
    const href = this.href(this.page, this.merge(this.query, { present: presenter.mode }));
    if (new URL(href, location).href !== location.href) history.replaceState(null, "", href);
    presenter.follow();
    for (const link of document.querySelectorAll("#top nav a")) {
      link.href = this.target(link.dataset.page, this.shown().data);
      if (link.dataset.page === this.page) {
        link.setAttribute("aria-current", "page");
        document.title = `${link.textContent} · clusterdeck`;
      } else link.removeAttribute("aria-current");
    }
  },

  shown() {
    return { ...this.unnamed, ...this.query };
  },

  target(page, data) {
    const query = this.left.get(`${page} ${data}`) ?? (data ? { data } : {});
    // Without a named file, each page has a demo of its own, to which the rows would not apply.
    if (!data) return this.href(page, this.merge(query, page === "map" ? this.carried(page, data) : {}));
    const shared = data === this.shown().data ? { selection: this.shown().selection ?? null } : {};
    const carried = this.carried(page, data);
    // Its groups may have other names by now, which the server tells from the two clusterings.
    const named = Object.values(query).includes("cluster") && query.clustering;
    if (named && carried.clustering && carried.clustering !== named) carried.named_in = query.named_in ?? named;
    return this.href(page, this.merge(query, { ...shared, ...carried }));
  },

  carried(page, data) {
    const unused = { data: null, selection: null, picked: null, zoom: null, tool: null, layer: null, large: null };
    const entries = Object.entries(CARRIED).flatMap(([from, { as, to }]) => {
      const query = to.includes(page) && this.left.get(`${from} ${data}`);
      if (!query) return [];
      const own = from === "cluster" ? { method: "kmeans", ...this.clusteringOf(query) } : query;
      // A page that was left at its defaults has been seen all the same.
      return [[as, new URLSearchParams(this.merge(own, unused)).toString() || "seen=1"]];
    });
    return Object.fromEntries(entries);
  },

  clusteringOf(query) {
    const shared = Object.entries(query).filter(([name]) => this.sharing?.options.includes(name));
    return Object.fromEntries(shared);
  },

  shareClustering() {
    const { data, method } = this.query;
    if (!this.sharing || !SHARING_PAGES.includes(this.page)) return;
    // The Sensitivity page also takes maps and miners.
    if (method && !this.sharing.methods.includes(method)) return;
    const none = Object.fromEntries(this.sharing.options.map((name) => [name, null]));
    for (const page of SHARING_PAGES.filter((other) => other !== this.page)) {
      const before = this.left.get(`${page} ${data}`) ?? (data ? { data } : {});
      // What a page showed of one method means nothing for another.
      // A pin is there to be compared with one.
      const { pin = null, pin_scale = null } = before;
      const pinned = pin ? { pin, pin_scale, show: before.show ?? null } : {};
      const kept = before.method === method ? before : { data: data ?? null, ...pinned };
      this.left.set(`${page} ${data}`, this.merge(kept, { ...none, ...this.clusteringOf(this.query) }));
    }
  },

  // Lengths and rows may mean something else in changed data, but the method and k do not.
  inherit(before, data) {
    const { method = null, k = null, naming = null } = this.left.get(`cluster ${before}`) ?? {};
    if (!(method || k || naming) || this.left.has(`cluster ${data}`)) return;
    for (const page of SHARING_PAGES) this.left.set(`${page} ${data}`, this.merge({ data }, { method, k, naming }));
  },

  // `extra` is a query string to lay over what the page last showed.
  go(page, data, extra) {
    this.write();
    const url = new URL(this.target(page || this.page, data), location);
    for (const [name, value] of new URLSearchParams(extra)) url.searchParams.set(name, value);
    this.open(url);
  },

  // Exactly this view, without what its page last showed.
  open(href) {
    this.write();
    history.pushState(null, "", href);
    this.enter();
  },

  async enter() {
    gate.stop();
    // They hold the downloads and the link of the view that is being left.
    for (const menu of document.querySelectorAll(":popover-open")) menu.hidePopover();
    this.unnamed = {};
    this.page = location.pathname.split("/").pop();
    this.query = presenter.take(Object.fromEntries(new URLSearchParams(location.search)));
    this.write();
    const visit = ++this.visit;
    dash_clientside.set_props("route", { data: { page: this.page, visit } });
    await until(() => visit !== this.visit || document.getElementById(`visit-${visit}`));
    if (visit === this.visit && document.getElementById("main-view")) gate.open();
  },
};

addEventListener("popstate", () => address.enter());

document.addEventListener("click", (event) => {
  const link = followedLink(event, "a[data-page]");
  if (!link) return;
  event.preventDefault();
  address.go(link.dataset.page, link.dataset.data ?? address.shown().data, link.dataset.with);
});

window.dash_clientside = {
  ...window.dash_clientside,
  deck: {
    start: () => void address.enter(),
    controlChanged: () => void controls.changed(dash_clientside.callback_context.inputs_list[0]),
  },
};
