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
    const pending = [];
    for (const { name, digest, json } of news.parts) {
      if (json === null) continue;
      const [kind, target] = name.split(":");
      this.digests[name] = digest;
      this.values[name] = JSON.parse(json);
      pending.push(this.kinds[kind]?.(target, this.values[name], digest));
    }
    await Promise.all(pending);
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
    // The server has escaped all user text in it.
    html(id, markup) {
      const element = document.getElementById(id);
      const { dataset, value } = document.activeElement;
      const focused = element.contains(document.activeElement) && dataset.sets;
      element.innerHTML = markup;
      const alike = focused ? [...element.querySelectorAll(`[data-sets="${focused}"]`)] : [];
      (alike.find((each) => each.value === value) ?? alike[0])?.focus();
    },
    figure: (id, figure, digest) => graphs.draw(id, figure, digest),
    controls: (id, children) => controls.mount(id, children),
    sharing: (_, sharing) => void (address.sharing = sharing),
    clears: (_, clears) => controls.keepOnly(clears),
  },
};
