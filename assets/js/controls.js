// Controls and the view's parameters, kept in step in both directions.

const controls = {
  // For each control, the URL parameters that go when it changes.
  clears: {},
  // For each slider, its own range and the values that its positions stand for.
  sliders: {},
  // What each component shows, to tell a user's change from the echo of our own.
  showing: new Map(),
  held: null,
  mounts: 0,

  reset() {
    Object.assign(this, { clears: {}, sliders: {}, showing: new Map() });
    strips.forget();
  },

  async mount(id, children) {
    const focused = document.activeElement.closest(".control")?.querySelector("label")?.htmlFor;
    const unfolded = [...document.querySelectorAll(`#${id} details[open] > summary`)].map((title) => title.textContent);
    Object.assign(this, { sliders: {}, showing: new Map() });
    strips.forget();
    // Under a new id, or React would keep the old inputs with their text gone out of step.
    const props = { id: `${id}-${++this.mounts}`, children };
    dash_clientside.set_props(id, { children: [{ namespace: "dash_html_components", type: "Div", props }] });
    const panel = await until(() => document.getElementById(props.id), 2);
    for (const title of panel?.querySelectorAll("summary") ?? []) title.parentElement.open = unfolded.includes(title.textContent);
    document.getElementById(focused)?.focus();
  },

  isBlank(name) {
    return !this.showing.has(`choice ${name}`) && !this.showing.has(`box ${name}`);
  },

  isTypingIn(name) {
    const { id, value } = document.activeElement;
    return id === JSON.stringify({ control: "box", name }) && value !== (this.showing.get(`box ${name}`) ?? "");
  },

  // Parameters whose control has gone, as after a change of method, leave the URL too.
  keepOnly(clears) {
    const gone = Object.keys(this.clears).filter((name) => !(name in clears));
    address.change(Object.fromEntries(gone.map((name) => [name, null])));
    this.clears = clears;
  },

  show(control, name, value, props = null) {
    const key = `${control} ${name}`;
    if (this.showing.get(key) === value && !props) return;
    this.showing.set(key, value);
    dash_clientside.set_props({ control, name }, { value, ...props });
  },

  sync(name, state) {
    if ("choice" in state) return this.show("choice", name, state.choice);
    if (this.held === name) return;
    if (!this.isTypingIn(name)) this.show("box", name, state.box);
    if (!state.stops.length) return;

    // Stops that were widened to a typed value stay so, until another is typed or the range changes.
    const known = this.sliders[name];
    const kept = String(known?.span) === String(state.span) && known.stops.includes(state.value);
    const { stops } = (this.sliders[name] = kept ? known : state);
    const resized = kept ? null : { max: Math.max(stops.length - 1, 1), disabled: stops.length < 2 };
    this.show("slider", name, Math.max(stops.indexOf(state.value), 0), resized);
    if (kept) return;
    requestAnimationFrame(() => this.announceRange(name, stops));
    if (!strips.box(name)?.classList.contains("stale")) strips.draw(name);
  },

  // The component would announce its positions, not the values that they stand for.
  announceRange(name, stops) {
    const thumb = document.querySelector(`[data-slider="${name}"] [role=slider]`);
    thumb?.setAttribute("aria-valuemin", stops[0]);
    thumb?.setAttribute("aria-valuemax", stops.at(-1));
  },

  changed(inputs) {
    for (const { id, value } of inputs) {
      const key = `${id.control} ${id.name}`;
      if (value == null || !this.showing.has(key) || this.showing.get(key) === value) continue;
      this.showing.set(key, value);
      const chosen = id.control === "slider" ? this.sliders[id.name].stops[value] : value.trim();
      if (id.control === "slider") this.show("box", id.name, String(chosen));
      if (id.control === "box" && this.sliders[id.name]) this.sliders[id.name].span = null;
      strips.outdate(id.name);
      gate.set({ [id.name]: id.control === "choice" ? value : chosen });
    }
  },
};

window.dashMantineFunctions = {
  stopAt: (position, { name }) => controls.sliders[name]?.stops[position] ?? position,
};

document.addEventListener("pointerdown", (event) => {
  controls.held = event.target.closest?.("[data-slider]")?.dataset.slider ?? null;
});
for (const type of ["pointerup", "pointercancel"]) {
  document.addEventListener(type, () => (controls.held = null));
}

// A button with `data-sets-all` puts a whole query string into the URL.
document.addEventListener("click", ({ target }) => {
  const query = target.closest?.("[data-sets-all]")?.dataset.setsAll;
  if (query) gate.set(Object.fromEntries(new URLSearchParams(query)));
});
