// The strip above each slider: the result at every position, and the stretches where it holds.

const STRIP_COLLECT_MS = 200;
// The kinds of part that may still arrive once the picture is whole.
const LATE_KINDS = ["strip", "html", "figure"];

const strips = {
  // What the server last said of each slider. It stays on screen while the slider is dragged.
  known: {},
  // The serial of the drawing whose strips are still filling on the server.
  filling: null,

  box: (name) => document.querySelector(`[data-strip="${name}"]`),

  show(name, strip) {
    this.known[name] = strip;
    this.draw(name);
  },

  // A change of one parameter outdates the strips of all the others.
  outdate(changed) {
    for (const name of Object.keys(this.known).filter((other) => other !== changed)) {
      this.box(name)?.classList.add("stale");
      delete parts.digests[`strip:${name}`];
    }
  },

  forget() {
    for (const name of Object.keys(this.known)) delete parts.digests[`strip:${name}`];
    this.known = {};
  },

  // Where each cell lies on its slider, whose stops a typed value may have changed, from 0 to 1.
  places(name) {
    const { stops } = controls.sliders[name];
    return this.known[name].cells.map(({ value }) => {
      const above = stops.findIndex((stop) => stop >= value);
      if (above <= 0) return above < 0 ? 1 : 0;
      const short = (stops[above] - value) / (stops[above] - stops[above - 1]);
      return (above - short) / (stops.length - 1);
    });
  },

  draw(name) {
    const [box, strip] = [this.box(name), this.known[name]];
    if (!box || !strip || !controls.sliders[name]) return;
    const places = this.places(name);
    const edge = (at) => (at <= 0 ? 0 : at >= places.length ? 100 : 50 * (places[at - 1] + places[at]));
    const span = (first, last) => `left:${edge(first)}%;width:${edge(last + 1) - edge(first)}%`;
    const rect = (kind, at, share) =>
      `<rect class="${kind}" x="${edge(at)}" width="${edge(at + 1) - edge(at)}" y="${1 - share}" height="${share}"/>`;
    const within = (at) => strip.stretches.some(({ first, last }) => first <= at && at <= last);
    const rects = strip.cells.map(({ kind, bar, wash }, at) => {
      if (bar === undefined) return kind ? rect(kind, at, 1) : "";
      return rect("wash", at, wash) + rect(within(at) ? "held" : kind, at, Math.max(bar, 0.06));
    });
    const plot = document.createElement("div");
    plot.innerHTML = `<svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">${rects.join("")}</svg>`;
    box.parentElement.querySelector(".help").dataset.bars = strip.title.toLowerCase();
    const peak = strip.cells.findIndex(({ kind }) => kind === "peak");
    const targets = [...strip.stretches];
    if (peak >= 0) targets.push({ first: peak, last: peak, middle: peak });
    targets.sort((one, other) => one.first - other.first);
    for (const { first, last, middle, text } of targets) {
      const { value } = strip.cells[middle];
      const label = text ? `Stable ${name}: ${text}` : `Highest silhouette: ${name} ${value}`;
      const jump = this.button(text ? "stretch" : "best", "", label, { jump: value, middle });
      jump.style.cssText = span(first, last);
      plot.append(jump);
    }
    const focused = box.contains(document.activeElement) && document.activeElement.dataset;
    box.replaceChildren(plot, ...this.offer(name, strip.offer));
    box.classList.remove("stale");
    if (focused) box.querySelector(focused.jump ? `[data-jump="${focused.jump}"]` : "[data-fill]")?.focus();
  },

  offer(name, offer) {
    if (!offer) return [];
    const [text, label] = offer === "fill" ? ["Fill", "Fill the strip of"] : ["Stop", "Stop filling the strip of"];
    return [this.button("quiet", text, `${label} ${name}`, { fill: offer === "fill" ? name : "" })];
  },

  button(className, textContent, ariaLabel, data) {
    const button = make("button", { className, textContent, ariaLabel });
    Object.assign(button.dataset, data);
    return button;
  },

  // The position of the cell under the pointer.
  under(name, event) {
    const { left, width } = this.box(name).firstChild.getBoundingClientRect();
    const gaps = this.places(name).map((place) => Math.abs(place - (event.clientX - left) / width));
    return gaps.indexOf(Math.min(...gaps));
  },

  explain(name, at, pointer) {
    const { cells, stretches } = this.known[name];
    const stretch = stretches.find(({ first, last }) => first <= at && at <= last);
    const facts = [[name, String(cells[at].value)], ...cells[at].facts];
    graphs.showTooltip(stretch ? [...facts, ["Stable", stretch.text]] : facts, pointer);
  },

  // The picture is whole, so the gate has stopped collecting. This goes on for what comes late.
  async collect() {
    const { tab, serial } = gate;
    if (this.filling === serial) return;
    this.filling = serial;
    for (let more = true; more; ) {
      await new Promise((resolve) => setTimeout(resolve, gate.delay(STRIP_COLLECT_MS)));
      if (serial !== gate.serial) return;
      const news = await post("collect", { tab, serial, has: parts.digests }).catch(() => ({ parts: [] }));
      if (serial !== gate.serial || gate.stale) return;
      // Its server process has died, or its data is deleted.
      if (news.state === "lost") return gate.redraw();
      gate.heed(news);
      // Without Redis, another process can only say that it is still looking.
      more = news.state === "working" || news.parts.some(({ name, json }) => name === "strips:" && json !== '"done"');
      for (const part of news.parts) if (LATE_KINDS.includes(part.name.split(":")[0])) parts.put(part);
    }
    this.filling = null;
  },
};

parts.kinds.strip = (name, strip) => strips.show(name, strip);
parts.kinds.strips = (_, state) => {
  // The next drawing says the same words, and must be heard.
  delete parts.digests["strips:"];
  if (state === "filling") strips.collect();
  else strips.filling = null;
};

// Calls `listener` with the slider's name for an event on a strip that has been drawn.
function onStrip(type, listener) {
  document.addEventListener(type, (event) => {
    const name = event.target.closest?.("[data-strip]")?.dataset.strip;
    if (name && strips.known[name] && strips.box(name).firstChild) listener(name, event, event.target.dataset);
  });
}

onStrip("click", (name, event, { fill, jump }) => {
  if (fill !== undefined) return gate.set({ fill });
  // A click that comes from a key has no place.
  const value = event.detail === 0 && jump ? jump : strips.known[name].cells[strips.under(name, event)].value;
  strips.outdate(name);
  gate.set({ [name]: value });
});
onStrip("mousemove", (name, event, { fill }) => {
  if (fill !== undefined) graphs.hideTooltip();
  else strips.explain(name, strips.under(name, event), { x: event.clientX, y: event.clientY });
});
onStrip("focusin", (name, { target }, { middle }) => {
  const { right, bottom } = target.getBoundingClientRect();
  if (middle && target.matches(":focus-visible")) strips.explain(name, Number(middle), { x: right, y: bottom });
});
for (const type of ["mouseout", "focusout"]) onStrip(type, () => graphs.hideTooltip());

addEventListener("pagehide", () => {
  if (strips.filling === null) return;
  post("cancel", { tab: gate.tab, serial: ++gate.serial }, { keepalive: true }).catch(() => {});
});
