// A graph as a file: Plotly's own export, under its title and above the legend that the page
// keeps beside it.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const PICTURE = { margin: 14, line: 19, scale: 2, font: "system-ui, sans-serif", ink: "#212529" };

const pictures = {
  // The graphs in sight that show something.
  plots() {
    const shows = ({ data, layout }) => data?.length || layout?.images?.length || layout?.shapes?.length;
    return [...document.querySelectorAll("#page .js-plotly-plot")].filter((plot) => shows(plot) && plot.offsetWidth);
  },

  isMain: (plot) => Boolean(plot.closest("#main-view")),

  words: (element, between) =>
    [...(element?.childNodes ?? [])].map((node) => node.textContent.trim()).filter(Boolean).join(between),

  title(plot) {
    const head = plot.closest(".card").querySelector("header");
    const chosen = head.querySelector("select[data-sets=plot]")?.selectedOptions[0]?.text;
    const heading = this.words(head.querySelector("h2:not(:has(select))"), ", ");
    return [heading, chosen].filter(Boolean).join(": ") || "Figure";
  },

  // How to read it, and each [colour, text] of its legend.
  key(plot) {
    const card = plot.closest(".card");
    const key = card.querySelector("#key, #plot-choice small")?.cloneNode(true);
    const entry = (swatch, text) => [swatch.style.background, text.trim()];
    const own = [...(key?.querySelectorAll("i[style]") ?? [])].map((swatch) => {
      swatch.parentElement.remove();
      return entry(swatch, swatch.parentElement.textContent);
    });
    key?.querySelectorAll("button").forEach((button) => button.remove());
    key?.querySelectorAll("select").forEach((list) => list.replaceWith(list.selectedOptions[0]?.text ?? ""));
    const listed = [...document.querySelectorAll("#legend .legend tr")].map((row) => {
      const swatch = row.querySelector("i");
      return swatch ? entry(swatch, `${row.cells[0].textContent} (${row.cells[2].textContent})`) : ["", row.textContent];
    });
    // What a click would do means nothing on paper.
    const hint = this.words(key, " ").replace(/(^|[;,.] )[^;,.]*\b(click|drag)[^.]*\.?/gi, "").trim();
    const named = own.length && hint ? [["", hint], ...own] : own;
    const beside = plot.layout.meta?.legend ?? listed;
    const applies = beside !== listed || (this.isMain(plot) && !own.length) || this.usesColors(plot, listed);
    const heading = ["", this.words(document.getElementById("side-title"), ", ") || "Cluster"];
    return { hint: own.length ? "" : hint, entries: [...named, ...(applies && beside.length ? [heading, ...beside] : [])] };
  },

  // One colour alone may be chance: most plots are drawn in the first.
  usesColors(plot, entries) {
    const drawn = new Set([...plot.querySelectorAll(".point, .js-fill, .js-line, .shapelayer path")]
      .flatMap(({ style }) => [style.fill, style.stroke]));
    return entries.filter(([color]) => color && drawn.has(color)).length > 1;
  },

  // With single markers again, since joined ones need the page's style sheet.
  figure(plot) {
    const { data, layout } = structuredClone({ data: plot.data, layout: plot.layout });
    const joined = data.filter(({ name, visible }) => name === "points" && visible === false);
    for (const trace of joined) trace.visible = true;
    // Plotly would choose white text for a dark colour, however see-through that is.
    for (const trace of data.filter(({ colorscale }) => String(colorscale).includes("rgba"))) {
      trace.textfont = { ...trace.textfont, color: PICTURE.ink };
    }
    return { data, layout: { ...layout, shapes: layout.shapes?.slice(joined.length) } };
  },

  element(name, attributes, text = "") {
    const made = document.createElementNS(SVG_NAMESPACE, name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = text;
    return made;
  },

  async svg(plot) {
    const size = { width: plot.offsetWidth, height: plot.offsetHeight };
    const text = await Plotly.toImage(this.figure(plot), { format: "svg", imageDataOnly: true, ...size });
    // XML allows no control characters, though a user's text may have some.
    const legal = (words) => words.replace(/[\x00-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, " ");
    const graph = new DOMParser().parseFromString(legal(text), "image/svg+xml").documentElement;
    const whole = this.element("svg", { "font-family": PICTURE.font, "font-size": 12, fill: PICTURE.ink });
    const [paper, body, words] = [this.element("rect", { fill: "#fff" }), this.element("g", {}), this.element("g", {})];
    body.append(...graph.childNodes);
    whole.append(paper, body, words);
    // Text can only be measured in the page.
    const stage = make("div", { className: "offstage" });
    document.body.appendChild(stage).append(whole);
    try {
      const [left, top, right, bottom] = this.extent(whole, size);
      const { hint, entries } = this.key(plot);
      const indent = left + PICTURE.margin;
      const title = { x: indent, y: top - 6, "font-size": 15, "font-weight": 600 };
      words.append(this.element("text", title, legal(this.title(plot))));
      const items = (list) => list.map(([color, name]) => [color, legal(name)]);
      const below = this.flow(words, items(entries), indent, right, bottom, 14);
      const end = this.flow(words, items(hint.split(/\s+/).filter(Boolean).map((word) => ["", word])), indent, right, below, 4);
      const box = this.extent(whole, { width: right, height: end });
      const [x, y] = [box[0] - PICTURE.margin, box[1] - PICTURE.margin];
      const [width, height] = [box[2] + PICTURE.margin - x, box[3] + PICTURE.margin - y];
      for (const [name, value] of Object.entries({ x, y, width, height })) paper.setAttribute(name, value);
      for (const [name, value] of Object.entries({ width, height })) whole.setAttribute(name, value);
      whole.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
      return new Blob([new XMLSerializer().serializeToString(whole)], { type: "image/svg+xml" });
    } finally {
      stage.remove();
    }
  },

  // [left, top, right, bottom] of the graph and of every text that reaches beyond it. A zoomed plot
  // hides the labels of points that are out of sight.
  extent(whole, { width, height }) {
    const origin = whole.getBoundingClientRect();
    const texts = [...whole.querySelectorAll("text")].filter((text) => !text.closest("[clip-path]"));
    const boxes = texts.map((text) => text.getBoundingClientRect()).filter((box) => box.width);
    return [
      Math.floor(Math.min(0, ...boxes.map((box) => box.left - origin.left))),
      Math.floor(Math.min(0, ...boxes.map((box) => box.top - origin.top))),
      Math.ceil(Math.max(width, ...boxes.map((box) => box.right - origin.left))),
      Math.ceil(Math.max(height, ...boxes.map((box) => box.bottom - origin.top))),
    ];
  },

  // Sets [colour, text] entries in lines below `top`, and gives where they end.
  flow(parent, entries, left, right, top, gap) {
    let [x, y] = [left, top + PICTURE.line * Boolean(entries.length)];
    for (const [color, name] of entries) {
      const text = parent.appendChild(this.element("text", {}, name));
      const swatch = color ? 14 : 0;
      const length = swatch + text.getComputedTextLength();
      if (x > left && x + length > right) [x, y] = [left, y + PICTURE.line];
      if (color) parent.append(this.element("circle", { cx: x + 5, cy: y - 4, r: 5, fill: color }));
      text.setAttribute("x", x + swatch);
      text.setAttribute("y", y);
      x += length + gap;
    }
    return y;
  },

  async png(plot) {
    const image = Object.assign(new Image(), { src: URL.createObjectURL(await this.svg(plot)) });
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
    const canvas = new OffscreenCanvas(image.width * PICTURE.scale, image.height * PICTURE.scale);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.convertToBlob();
  },
};
