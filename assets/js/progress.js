// What lies on top of the main picture: progress with its Cancel button, and errors.

const progress = {
  begin() {
    const view = document.getElementById("main-view");
    view.classList.add("awaited");
    if (view.dataset.state !== "working") this.offer("Working", "Cancel", "cancel", "working");
  },

  show({ state, text, share, parts: sent = [] }) {
    const view = document.getElementById("main-view");
    if (state === "lost") return;
    view.classList.toggle("awaited", !(parts.shown && sent.some(({ name }) => name === "painted:")));
    document.getElementById("alert").textContent = state === "failed" ? text : "";
    if (state === "working") {
      this.offer(text || "Working", "Cancel", "cancel", state, share);
    } else {
      view.dataset.state = state;
      document.getElementById("status").replaceChildren();
    }
  },

  // The elements are reused, so that a button is not replaced in the middle of a click.
  offer(text, label, action, state = "stopped", share = null) {
    const status = document.getElementById("status");
    if (!status.firstChild) {
      status.append(...["span", "progress", "button"].map((tag) => document.createElement(tag)));
    }
    const [words, bar, button] = status.children;
    if (words.textContent !== text) words.textContent = text;
    if (button.textContent !== label) button.textContent = label;
    button.dataset.action = action;
    button.className = "quiet";
    bar.hidden = state !== "working";
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;
    document.getElementById("main-view").dataset.state = state;
  },
};
