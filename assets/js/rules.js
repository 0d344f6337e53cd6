// The Rules page: adding a picked item to one of the method's lists, and changing the axes.

patterns.onItem("[data-names]", (item) => {
  const field = (name) => document.getElementById(`list-${name}`);
  gate.set({ named: JSON.stringify([field("name").value, item, field("join").checked, field("support").value]) });
});

// A zoom means nothing on other axes.
document.addEventListener("change", ({ target }) => target.matches?.("#view-tools select") && address.change({ zoom: null }), true);
