// The Learn page: stepping and playing, moving between lessons, and clicks and drawing on the sheet.

const lessons = {
  // What the server last said of the lesson on screen.
  state: null,
  timer: null,

  show(state) {
    this.state = state;
    const [main, ...beside] = state.kinds;
    document.getElementById("main-view").dataset.shows = main;
    for (const [at, card] of [...document.getElementById("beside").children].entries()) card.dataset.shows = beside[at] ?? "";
    document.getElementById("step-count").textContent = `Step ${state.step} of ${state.steps - 1}`;
  },

  // The step that was last asked for, which may be ahead of the picture.
  get step() {
    const last = this.state.steps - 1;
    return address.query.step === "end" ? last : Math.min(Number(address.query.step) || 0, last);
  },

  // The last step is named, so that it stays the last when a slider changes their number.
  go(step) {
    gate.set({ step: step <= 0 ? null : step >= this.state.steps - 1 ? "end" : step });
  },
};

parts.kinds.lesson = (_, state) => lessons.show(state);
Object.assign(actions, {
  forward: () => lessons.go(lessons.step + 1),
  back: () => lessons.go(lessons.step - 1),
  end: () => lessons.go(Infinity),
  restart: () => gate.set({ step: null, clicks: null }),
});
