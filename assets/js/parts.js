// A drawing arrives as named parts. This file puts each kind of part on the page.

const parts = {
  // The digest of each part on the page. The server does not send those again.
  digests: {},
  values: {},
  // The query of the finished picture on screen, for hover, rows, download and colour matching.
  shown: null,

  reset() {
    Object.assign(this, { digests: {}, values: {}, shown: null });
    controls.reset();
    graphs.hideTooltip();
  },

  async apply(news, query, current) {
    const named = new Set(news.parts.map((part) => part.name));
    await Promise.all(news.parts.map((part) => this.put(part)));
    if (!current()) return;

    // While a newer request waits, the controls and the URL are ahead of this answer.
    const remembered = named.has("url:") ? this.values["url:"] : {};
    for (const part of named) {
      const [kind, name] = part.split(":");
      if (kind === "state" && (!gate.stale || controls.isBlank(name))) controls.sync(name, this.values[part]);
    }
    if (!gate.stale) {
      if (remembered.data && address.page === "data") files.prepared(query.data, remembered.data);
      address.change(remembered);
      address.write();
    }
    const shown = address.merge(query, remembered);
    if (named.has("painted:")) this.painted(shown);
    if (named.has("table:rows")) tables.showRows(this.values["table:rows"], shown);
    document.getElementById("scores")?.classList.toggle("stale", !named.has("html:scores"));
    document.getElementById("side-graph")?.classList.toggle("stale", !named.has("figure:side-graph"));
    document.getElementById("side-text")?.classList.toggle("stale", !named.has("html:side-text"));
    document.getElementById("way-out").hidden = !named.has("html:way-out");
  },

  put({ name, digest, json }) {
    if (json === null) return;
    const [kind, target] = name.split(":");
    this.digests[name] = digest;
    this.values[name] = JSON.parse(json);
    return this.kinds[kind]?.(target, this.values[name], digest);
  },

  // Replaces an element's markup, in which the server has escaped all user text. The focus goes to
  // the same control, or where that is gone, to the first that matches `fallback`.
  refill(element, markup, { restore = () => {}, fallback, preventScroll } = {}) {
    const active = document.activeElement;
    const hadFocus = active !== element && element.contains(active);
    element.innerHTML = markup;
    restore();
    if (!hadFocus) return;
    const alike = [...element.querySelectorAll(`[data-sets="${active.dataset.sets}"]`)];
    const same = document.getElementById(active.id) ?? alike.find(({ value }) => value === active.value);
    (same ?? alike[0] ?? (fallback && element.querySelector(fallback)))?.focus({ preventScroll });
  },

  painted(query) {
    const view = document.getElementById("main-view");
    const params = this.values["painted:"];
    this.shown = params === null ? null : query;
    const download = document.getElementById("download");
    if (params === null) download?.removeAttribute("href");
    else download?.setAttribute("href", address.href(`api/${address.page}/download`, query));
    document.getElementById("unzoom")?.classList.toggle("on", "zoom" in query);
    if (params === null) delete view.dataset.painted;
    else view.dataset.painted = params;
  },

  kinds: {
    html: (id, markup) => parts.refill(document.getElementById(id), markup),
    figure: (id, figure, digest) => graphs.draw(id, figure, digest),
    controls: (id, children) => controls.mount(id, children),
    sharing: (_, sharing) => void (address.sharing = sharing),
    clears: (_, clears) => controls.keepOnly(clears),
  },
};
