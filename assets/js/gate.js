// One request is in flight at a time, and it always carries the newest values. Without this
// gate a drag would queue a request per step and repaint only once.

const COLLECT_MS = 50;

const gate = {
  tab: crypto.getRandomValues(new Uint32Array(4)).join("-"),
  serial: 0,
  isOpen: false,
  busy: false,
  // The view has changed since the last request was sent.
  stale: false,
  wake: () => {},
  // The server has said that it will have nothing new before this time.
  quietUntil: 0,
  size: [0, 0],
  sideSize: undefined,
  resizes: new ResizeObserver(() => {
    if (!gate.isOpen || document.getElementById("main-view").dataset.state === "stopped") return;
    if (String(gate.measure()) !== String([gate.size, gate.sideSize])) gate.redraw();
  }),

  open() {
    this.isOpen = true;
    parts.reset();
    for (const view of this.views()) this.resizes.observe(view);
    files.list();
    this.redraw();
  },

  // Ends the drawing under way, on the server too.
  cancel() {
    this.stale = false;
    const request = { tab: this.tab, serial: ++this.serial };
    if (this.busy) post("cancel", request, { keepalive: true }).catch(() => {});
  },

  stop() {
    this.isOpen = false;
    this.resizes.disconnect();
    this.cancel();
  },

  // Those that the server draws to size.
  views() {
    return [document.getElementById("main-view"), ...document.querySelectorAll(".sensitivity #side-view")];
  },

  measure() {
    const [main, side] = this.views().map((view) => [view.clientWidth, view.clientHeight]);
    return [main, side];
  },

  set(changes) {
    const cleared = Object.keys(changes).flatMap((name) => controls.clears[name] ?? []);
    address.change({ ...Object.fromEntries(cleared.map((name) => [name, null])), ...changes });
    this.redraw();
  },

  async redraw() {
    if (!this.isOpen) return;
    this.stale = true;
    this.wake();
    if (this.busy) return;
    this.busy = true;
    while (this.stale) {
      this.stale = false;
      await this.follow(++this.serial);
    }
    this.busy = false;
  },

  heed({ quiet = 0 }) {
    this.quietUntil = performance.now() + 1000 * quiet;
  },

  // Until the next collection. Thirty tabs that ask in vain would take much of the server's time.
  delay(usual) {
    return usual + Math.max(this.quietUntil - performance.now(), 0);
  },

  // Asks for one drawing, and collects its parts until it is whole or out of date.
  async follow(serial) {
    const { page, query } = address;
    const ticket = { tab: this.tab, serial, has: parts.digests };
    const current = () => serial === this.serial;
    [this.size, this.sideSize] = this.measure();
    progress.begin();
    try {
      const view = { query, size: this.size, side_size: this.sideSize, previous: parts.shown };
      let news = await post(`${page}/draw`, { ...ticket, ...view });
      while (current()) {
        this.heed(news);
        await parts.apply(news, query, current);
        if (!current() || this.stale) return;
        progress.show(news);
        this.stale = news.state === "lost";
        if (news.state !== "working") return;
        await new Promise((resolve) => setTimeout((this.wake = resolve), this.delay(COLLECT_MS)));
        if (!current() || this.stale) return;
        news = await post("collect", ticket);
      }
    } catch (error) {
      if (!current()) return;
      const unheard = `The picture could not be updated. Is clusterdeck still running? (${error.message})`;
      progress.show({ state: "failed", text: error.isExplained ? error.message : unheard });
      progress.offer("", "Try again", "redraw");
    }
  },
};

function save(href, download = "") {
  make("a", { href, download }).click();
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches?.("#tables select")) return;
  if (parts.shown) handing.download(address.href(`api/${address.page}/download`, { ...parts.shown, table: target.value }));
  target.value = "";
});

const actions = {
  redraw: () => gate.redraw(),
  unzoom: () => gate.set({ zoom: null }),
  browse: () => document.getElementById("file").click(),
  abort: () => files.request.abort(),
  saveImage: () => save(document.querySelector(".segmented img").src, "segmented.png"),
  cancel() {
    gate.cancel();
    progress.offer("Stopped before this view was complete.", "Resume", "redraw");
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("[data-action]");
  actions[button?.dataset.action]?.(button);
});

// A button or list with `data-sets` puts its value into that URL parameter.
for (const [type, tag] of [["click", "button"], ["change", "select"]]) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(`${tag}[data-sets]`);
    if (element) gate.set({ [element.dataset.sets]: element.value });
  });
}

addEventListener("pagehide", () => gate.cancel());
addEventListener("pageshow", (event) => event.persisted && gate.redraw());
