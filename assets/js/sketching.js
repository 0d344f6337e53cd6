// The pointer on a lesson's main figure: a click places or picks, and with Draw on it makes points.

// In pixels: how far a click may slip, the way between two sprayed points, and their spread.
const SPRAY = { slip: 6, gap: 7, spread: 9 };
const AIM_STEP = 0.02;
const AIM_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const ink = {
  // The press under way: where it began, where it last made a point, and its points.
  stroke: null,

  plot: () => document.querySelector("#main-graph .js-plotly-plot"),

  // In the units of the axes, or null outside them.
  place(pointer) {
    const at = this.plot() && graphs.position(this.plot(), pointer);
    if (!at) return null;
    const { xaxis, yaxis } = this.plot().layout;
    const along = ({ range: [low, high] }, share) => {
      const digits = Math.max(Math.ceil(3 - Math.log10(Math.abs(high - low))), 0);
      return Number((low + share * (high - low)).toFixed(digits));
    };
    return [along(xaxis, at[0]), along(yaxis, 1 - at[1])];
  },

  begin(event) {
    this.stroke = { first: event, last: event, points: [] };
    if (!lessons.state.room) return;
    const canvas = document.getElementById("ink");
    if (!gate.busy) Object.assign(canvas, { width: canvas.clientWidth, height: canvas.clientHeight });
    this.add(event);
  },

  add({ clientX, clientY }) {
    const place = this.place({ clientX, clientY });
    const isOnSheet = place?.every((value, axis) => value >= 0 && value <= this.plot().layout.meta.sheet?.[axis]);
    if (!isOnSheet || this.stroke.points.length >= lessons.state.room) return;
    this.stroke.points.push(place);
    const canvas = document.getElementById("ink");
    const [box, pen] = [canvas.getBoundingClientRect(), canvas.getContext("2d")];
    pen.fillStyle = getComputedStyle(canvas).color;
    pen.beginPath();
    pen.arc(((clientX - box.left) / box.width) * canvas.width, ((clientY - box.top) / box.height) * canvas.height, 4, 0, 2 * Math.PI);
    pen.fill();
  },

  way: (from, to) => Math.hypot(to.clientX - from.clientX, to.clientY - from.clientY),

  // Points are spaced by the way gone, so a quick hand and a slow one draw alike.
  spray(event) {
    const { last } = this.stroke;
    const count = Math.floor(this.way(last, event) / SPRAY.gap);
    const scattered = () => 2 * SPRAY.spread * (Math.random() + Math.random() + Math.random() - 1.5);
    for (let at = 1; at <= count; at++) {
      const along = (side) => last[side] + ((event[side] - last[side]) * at) / count + scattered();
      this.add({ clientX: along("clientX"), clientY: along("clientY") });
    }
    if (count) this.stroke.last = event;
  },

  end(event) {
    const { first, points } = this.stroke;
    this.stroke = null;
    if (points.length) return this.send(points.flat().join("_"));
    const place = event.type === "pointerup" && this.way(first, event) <= SPRAY.slip && this.place(first);
    if (!place || lessons.state.room) return;
    const clicks = [...(address.query.clicks?.split("_") ?? []), ...place];
    gate.set({ clicks: clicks.slice(-2 * lessons.state.clicks).join("_") });
  },

  // Strokes queue up in the URL until the server has added them to the drawing.
  async send(stroke) {
    gate.set({ ink: [address.query.ink, stroke].filter(Boolean).join("~") });
    await until(() => !gate.busy && !this.stroke);
    const canvas = document.getElementById("ink");
    canvas?.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  },
};

actions.undoStroke = () => ink.send("undo");

// Without a pointer: a mark that Tab reaches, the arrow keys move, and Enter clicks with.
const aim = {
  // As shares of the plot area's width and height.
  at: [0.5, 0.5],

  move(mark, by = [0, 0]) {
    this.at = this.at.map((share, axis) => Math.min(Math.max(share + by[axis], AIM_STEP / 2), 1 - AIM_STEP / 2));
    const [area, card] = [ink.plot()?.querySelector(".nsewdrag"), mark.parentElement].map((each) => each?.getBoundingClientRect());
    if (!area) return null;
    const [clientX, clientY] = [area.left + this.at[0] * area.width, area.top + this.at[1] * area.height];
    mark.style.left = `${(100 * (clientX - card.left)) / card.width}%`;
    mark.style.top = `${(100 * (clientY - card.top)) / card.height}%`;
    return { type: "pointerup", clientX, clientY };
  },
};

document.addEventListener("focusin", ({ target }) => target.id === "aim" && aim.move(target));
document.addEventListener("keydown", (event) => {
  const way = event.target.id === "aim" && AIM_KEYS[event.key];
  if (!way) return;
  event.preventDefault();
  aim.move(event.target, way.map((sign) => sign * AIM_STEP * (event.shiftKey ? 5 : 1)));
});
document.addEventListener("click", ({ target }) => {
  const pointer = target.id === "aim" && aim.move(target);
  if (!pointer) return;
  ink.begin(pointer);
  ink.end(pointer);
});

document.addEventListener("pointerdown", (event) => {
  const onFigure = event.target.closest?.(".learn #main-view:is([data-pointer=draw], [data-pointer=click]) > .graph");
  if (onFigure && event.isPrimary && event.button === 0) ink.begin(event);
});
document.addEventListener("pointermove", (event) => ink.stroke && event.isPrimary && lessons.state.room && ink.spray(event));
for (const type of ["pointerup", "pointercancel"]) {
  document.addEventListener(type, (event) => ink.stroke && event.isPrimary && ink.end(event));
}
