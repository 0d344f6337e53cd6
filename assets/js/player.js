// The Learn page: stepping and playing, moving between lessons, and leaving for the user's data.

const LESSON_KEYS = { ArrowRight: "forward", PageDown: "forward", ArrowLeft: "back", PageUp: "back", Home: "restart", End: "end", p: "play", P: "play" };

const lessons = {
  // The view to open once a file has been loaded.
  afterLoading: null,
  // The query of the lesson that was left for it.
  place: {},
  playing: null,

  // What the server last said of the lesson on screen.
  get state() {
    return parts.values["lesson:"] ?? { step: 0, steps: 1, clicks: 0, room: 0 };
  },

  get list() {
    return document.querySelector("#contents select");
  },

  // The step that was last asked for, which may be ahead of the picture.
  get step() {
    const last = this.state.steps - 1;
    return address.query.step === "end" ? last : Math.min(Number(address.query.step) || 0, last);
  },

  show({ step, steps, clicks, room, kinds: [main, ...beside] }) {
    const element = (id) => document.getElementById(id);
    Object.assign(element("main-view").dataset, { shows: main, pointer: room ? "draw" : clicks ? "click" : "" });
    for (const [at, card] of [...element("beside").children].entries()) card.dataset.shows = beside[at] ?? "";
    element("step-count").textContent = `Step ${step} of ${steps - 1}`;
    // Not `disabled`, which would drop the keyboard's focus.
    element("back").ariaDisabled = step === 0;
    element("forward").ariaDisabled = element("end").ariaDisabled = step === steps - 1;
  },

  // The last step is named, so that it stays the last when a slider changes their number.
  go(step) {
    gate.set({ step: step <= 0 ? null : step >= this.state.steps - 1 ? "end" : step });
  },

  async play() {
    const run = (this.playing = {});
    const { visit, query } = address;
    const goesOn = () => this.playing === run && address.visit === visit && address.query.lesson === query.lesson;
    const canStep = () => document.getElementById("main-view").dataset.state === "done" && this.step < this.state.steps - 1;
    document.getElementById("play").textContent = "Pause";
    this.go(this.step === this.state.steps - 1 ? 0 : this.step + 1);
    for (;;) {
      await until(() => !gate.busy, Infinity);
      if (!goesOn() || !canStep()) break;
      if (await until(() => !goesOn(), this.state.seconds)) break;
      this.go(this.step + 1);
    }
    if (this.playing === run) this.pause();
  },

  pause() {
    this.playing = null;
    document.getElementById("play")?.replaceChildren("Play");
  },

  byHand(step) {
    this.pause();
    this.go(step);
  },

  // A link that cannot be drawn loses its settings, and only if that does not help its drawing.
  restart() {
    this.pause();
    const others = (...kept) => Object.keys(address.query).filter((name) => !["data", "lesson", ...kept].includes(name));
    const settings = others("drawn", "shape");
    const failed = document.getElementById("main-view").dataset.state === "failed";
    const dropped = !failed ? ["step", "clicks", "pick"] : settings.length ? settings : others();
    address.change(Object.fromEntries(dropped.map((name) => [name, null])));
    if (failed) address.change({ lesson: this.list?.value ?? null });
    gate.redraw();
  },

  turn(by) {
    const names = [...(this.list?.options ?? [])].map(({ value }) => value);
    const at = Math.max(names.indexOf(address.query.lesson), 0);
    if (names.length) gate.set({ lesson: names.at((at + by) % names.length) });
  },

  async askFor(needs) {
    const heading = await until(() => document.querySelector(".page.data .panel > :first-child"));
    const words = `Load ${needs}, or choose a demo. The lesson’s view then opens on it.`;
    heading?.after(make("p", { id: "task", role: "status" }, words));
  },

  loaded(data) {
    const href = this.afterLoading;
    this.afterLoading = null;
    // Once the drawing that brought the news has put its id into the address.
    if (href) setTimeout(() => this.open(`${href}&${new URLSearchParams({ data })}`));
  },

  // Exactly this view, without what that page last showed.
  open(href) {
    address.write();
    if (address.page === "learn") this.place = address.query;
    // With other data open, the header must still lead back to this lesson.
    const data = new URL(href, location).searchParams.get("data");
    if (data) address.left.set(`learn ${data}`, { ...this.place, data });
    history.pushState(null, "", href);
    address.enter();
  },
};

Object.assign(parts.kinds, {
  lesson: (_, state) => lessons.show(state),
  kept(_, { name, data, href }) {
    files.putFirst(name, data);
    address.change({ keep: null });
    lessons.open(href);
  },
});

Object.assign(actions, {
  forward: () => lessons.byHand(lessons.step + 1),
  back: () => lessons.byHand(lessons.step - 1),
  end: () => lessons.byHand(Infinity),
  restart: () => lessons.restart(),
  play: () => (lessons.playing ? lessons.pause() : lessons.play()),
  previous: () => lessons.turn(-1),
  next: () => lessons.turn(1),
});

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (address.page !== "learn" || !gate.isOpen || ctrlKey || metaKey || altKey || !Object.hasOwn(LESSON_KEYS, key)) return;
  // These have their own use for the keys. The list of lessons keeps up and down.
  if (target.closest("input, select:not([data-sets=lesson]), [data-slider], [popover], dialog")) return;
  if (target.id === "aim" && Object.hasOwn(AIM_KEYS, key)) return;
  event.preventDefault();
  actions[LESSON_KEYS[key]]();
});

// A slider that was dragged hands the keys back to the lesson. One reached by Tab keeps them.
for (const type of ["pointerup", "mouseup"]) {
  document.addEventListener(type, () => {
    if (address.page === "learn" && document.activeElement.closest("[data-slider]")) document.activeElement.blur();
  });
}

document.addEventListener("click", (event) => {
  const other = event.target.closest?.("a[data-page]");
  // A demo or an earlier file does as well as a new one.
  if (other?.matches(":is(#recent, #demos) [data-data]")) lessons.loaded(other.dataset.data);
  else if (other) lessons.afterLoading = null;
  const link = followedLink(event, "a[data-own]");
  if (!link) return;
  event.preventDefault();
  lessons.open(link.href);
  lessons.afterLoading = link.dataset.afterLoading;
  if (lessons.afterLoading) lessons.askFor(link.dataset.needs);
});
addEventListener("popstate", () => (lessons.afterLoading = null));
