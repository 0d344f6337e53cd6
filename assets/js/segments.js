// The Segments page's edits, and the move to a data set of the selected rows.

const segments = {
  // Edits queue up in the URL until the server has carried them out, so none is lost to the next.
  edit({ dataset: { does, group, madeFor }, value }) {
    const waiting = JSON.parse(address.query.edits ?? "[]");
    // A refused name must be drawn over, though the server's own is the same as before.
    if (does === "name") delete parts.digests["segment:segment-name"];
    const merged = does === "merge" ? { group: Math.min(group, value) } : {};
    gate.set({ edits: JSON.stringify([...waiting, { does, group, value, made_for: madeFor }]), ...merged });
  },
};

// Like `html`, but a query that was unfolded stays so.
parts.kinds.segment = (id, markup) => {
  const element = document.getElementById(id);
  const wasOpen = Boolean(element.querySelector("details")?.open);
  const restore = () => element.querySelector("details")?.toggleAttribute("open", wasOpen);
  parts.refill(element, markup, { restore, fallback: "button" });
};

actions.copySql = (button) => {
  getSelection().selectAllChildren(button.closest(".sql").querySelector("pre"));
  copySelection();
};

document.addEventListener("change", ({ target }) => target.dataset?.does && segments.edit(target));
document.addEventListener("click", ({ target }) => {
  const button = target.closest?.("#segment button");
  if (button?.dataset.does) segments.edit(button);
  if (button?.dataset.column) gate.set({ plot: "distribution", column: button.dataset.column });
});
