// Figures: drawing, zoom, clicks that set a parameter, and hover that reaches every row.

const LASSO_CORNERS = 100;
const SINGLE_MARKERS = 500;

const graphs = {
  wired: new WeakSet(),
  pointer: null,
  asking: false,
  // When a point was last picked. The same click must not also count as one on the plot.
  pickedAt: -Infinity,

  // Resolves once the figure is in the page.
  async draw(id, figure, digest) {
    const { visit } = address;
    this.hideTooltip();
    figure.layout.meta = { ...figure.layout.meta, digest };
    this.joinMarkers(figure);
    dash_clientside.set_props(id, { figure });
    const plot = () => document.querySelector(`#${id} .js-plotly-plot`);
    const drawn = () => plot()?.layout?.meta?.digest === digest && plot().on;
    // The event comes up to a frame sooner than polling would, but a new plot cannot send it.
    const event = new Promise((resolve) => plot()?.once?.("plotly_afterplot", () => drawn() && resolve()));
    await Promise.race([event, until(() => visit !== address.visit || drawn(), 20)]);
    if (!drawn()) return;
    // Plotly never clears the shapes of the layer "between" that a new figure no longer has.
    for (const shape of plot().querySelectorAll(".shapelayer > [data-index]")) {
      if (shape.dataset.index >= (figure.layout.shapes?.length ?? 0)) shape.remove();
    }
    if (!this.wired.has(plot())) this.wire(plot());
  },

  // Plotly styles markers one by one. A path of empty strokes with round caps looks the same and
  // is styled once. The server answers hover and lasso, so nothing needs the single markers.
  joinMarkers({ data, layout }) {
    const traces = data.filter(({ name }) => name === "points");
    if (!layout.meta.hover || layout.xaxis.type !== "linear") return;
    if (traces.reduce((sum, { x }) => sum + x.length, 0) <= SINGLE_MARKERS) return;
    const paths = traces.map(({ x, y, marker: { color, size, opacity } }) => {
      const path = x.map((across, i) => `M${across},${y[i]}Z`).join("");
      return { type: "path", layer: "between", path, opacity, line: { color, width: size } };
    });
    layout.shapes = [...paths, ...(layout.shapes ?? [])];
    for (const trace of traces) trace.visible = false;
  },

  wire(plot) {
    this.wired.add(plot);
    plot.on("plotly_relayout", (change) => {
      if (!Object.keys(change).some((name) => name.includes("axis.range"))) return;
      const ends = [...plot.layout.xaxis.range, ...plot.layout.yaxis.range];
      gate.set({ zoom: ends.map((end, i) => this.rounded(end, ends[i ^ 1])).join("_") });
    });
    plot.on("plotly_selected", (selection) => {
      if (!selection?.lassoPoints) return;
      const { x, y } = selection.lassoPoints;
      // The outline and the fading are Plotly's own. The next picture shows the selection instead.
      delete parts.digests["figure:main-graph"];
      const stride = Math.ceil(x.length / LASSO_CORNERS);
      gate.set({ lasso: x.flatMap((_, i) => (i % stride ? [] : [x[i], y[i]])).join("_") });
    });
    sankeys.wire(plot);
    plot.on("plotly_doubleclick", () => address.query.zoom && actions.unzoom());
    plot.on("plotly_click", ({ points: [point] }) => {
      const { pick } = plot.layout.meta;
      if (!pick || point?.customdata == null) return;
      this.pickedAt = performance.now();
      // A heat map's cell sets two parameters, and a Sankey's hover text follows its id.
      const values = [point.customdata].flat();
      gate.set(Object.fromEntries([pick].flat().map((name, at) => [name, values[at]])));
    });
    plot.addEventListener("click", (event) => this.click(plot, event));
    plot.addEventListener("mousemove", (event) => this.hover(plot, event));
    plot.addEventListener("mouseleave", () => this.hideTooltip());
  },

  // To a ten-thousandth of the distance to the other end, which keeps the URL short.
  rounded(end, other) {
    const digits = 5 + Math.ceil(Math.log10(Math.abs(end / (end - other)) || 1));
    return Number(end.toPrecision(Math.min(Math.max(digits, 1), 17)));
  },

  // The pointer as shares of the plot area's width and height, or null outside it.
  position(plot, event) {
    const box = plot.querySelector(".nsewdrag")?.getBoundingClientRect();
    if (!box) return null;
    const at = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return at.every((share) => share >= 0 && share <= 1) ? at : null;
  },

  click(plot, event) {
    const { click, pointed } = plot.layout.meta;
    const at = this.position(plot, event);
    // Only the server knows which row lies there.
    if (pointed && at) return gate.set({ [pointed]: at.join("_") });
    if (!click || !at || performance.now() - this.pickedAt < 200) return;
    const { range, type } = plot.layout[`${click.axis}axis`];
    const along = range[0] + (click.axis === "x" ? at[0] : 1 - at[1]) * (range[1] - range[0]);
    const value = type === "log" ? 10 ** along : Math.max(along, 0);
    gate.set({ [click.name]: click.whole ? Math.round(value) : Number(value.toPrecision(3)) });
  },

  async hover(plot, event) {
    const at = plot.layout.meta.hover && parts.shown && !event.buttons && this.position(plot, event);
    if (!at) return this.hideTooltip();
    this.pointer = { at, x: event.clientX, y: event.clientY };
    if (this.asking) return;
    this.asking = true;
    for (let asked; this.pointer && asked !== this.pointer; ) {
      asked = this.pointer;
      const request = { query: parts.shown ?? {}, size: gate.size, at: asked.at };
      const facts = await post(`${address.page}/hover`, request).catch(() => []);
      if (this.pointer) this.showTooltip(facts, asked);
    }
    this.asking = false;
  },

  showTooltip(facts, { x, y }) {
    const tooltip = document.getElementById("tooltip");
    const cell = (textContent) => make("span", { textContent });
    const isPicture = ([name, value]) => !name && value.startsWith("data:image/png;base64,");
    const picture = (src) => Object.assign(new Image(), { src, alt: "The row as an image" });
    tooltip.replaceChildren(...facts.flatMap((fact) => (isPicture(fact) ? picture(fact[1]) : fact.map(cell))));
    tooltip.hidden = !facts.length;
    const fitsRight = x + 16 + tooltip.offsetWidth < innerWidth;
    tooltip.style.left = `${fitsRight ? x + 16 : x - 16 - tooltip.offsetWidth}px`;
    tooltip.style.top = `${Math.min(y + 12, innerHeight - tooltip.offsetHeight - 8)}px`;
  },

  hideTooltip() {
    this.pointer = null;
    document.getElementById("tooltip").hidden = true;
  },
};
