// Redrawing a Sankey diagram without the work that Plotly spends on nothing.

const sankeys = {
  isQuickened: false,

  wire(plot) {
    plot.on("plotly_beforeplot", () => {
      // Plotly takes half a second to fade a Sankey into the next, unless it is drawing its first.
      for (const old of plot.querySelectorAll(".sankey, .first-render")) old.remove();
    });
    if (!this.isQuickened) this.quicken(Object.getPrototypeOf(plot._fullLayout._paper));
    this.isQuickened = true;
  },

  // Two methods of the selections of Plotly's own d3, which have no setting.
  quicken(selection) {
    const { on, transition } = selection;
    // To remove listeners, d3 matches a pattern against hundreds of inherited properties of each
    // link. A new one has none to remove.
    selection.on = function (...given) {
      const [type, listener] = given;
      if (listener !== null || type[0] !== ".") return on.apply(this, given);
      const listens = function () {
        return Object.keys(this).some((name) => name.endsWith(type));
      };
      on.apply(this.filter(listens), given);
      return this;
    };
    // Each link and node would be moved, frame by frame, to where it already is.
    selection.transition = function (...given) {
      if (!this.node()?.closest?.(".sankey")) return transition.apply(this, given);
      return Object.assign(this, { ease: () => this, duration: () => this });
    };
  },
};
