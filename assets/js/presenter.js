// Presenter mode, and links to the current view. The whole page is enlarged, so the figures'
// labels grow with their margins and the server still knows how many of them fit.

// The least room in which every page works, and the least enlargement that is worth having.
const PRESENTED = { width: 1020, height: 540, scale: 1.2 };
const CODE_MS = 400;

const presenter = {
  // The URL's `present`: "1" with the QR code, "plain" without it, and null when off.
  mode: null,
  timer: 0,
  coded: "",

  // It is no part of a view, so it stays on from page to page, and is never sent or handed on.
  take({ present, ...query }) {
    if (present) this.show(present === "0" ? null : present === "plain" ? "plain" : "1");
    return query;
  },

  show(mode) {
    this.mode = mode;
    const root = document.documentElement;
    if (mode) root.dataset.present = mode;
    else delete root.dataset.present;
    const fitting = Math.min(innerWidth / PRESENTED.width, innerHeight / PRESENTED.height);
    root.style.setProperty("--scale", mode ? Math.max(fitting, PRESENTED.scale) : 1);
    document.getElementById("present")?.setAttribute("aria-pressed", Boolean(mode));
    document.getElementById("show-code")?.setAttribute("aria-pressed", mode === "1");
  },

  set(mode) {
    this.show(mode);
    address.write();
  },

  links: (with_code) => post("link", { page: address.page, query: address.query, with_code }),

  follow() {
    if (this.mode !== "1" || this.timer || this.coded === location.href) return;
    const delay = this.coded ? CODE_MS : 0;
    this.timer = setTimeout(async () => {
      this.coded = location.href;
      await this.links(true).then(this.showCode, (error) => this.showCode({ error }));
      this.timer = 0;
      this.follow();
    }, delay);
  },

  showCode({ join, base, token, code, gives, error }) {
    const panel = document.getElementById("joining");
    const [picture, link, words] = ["img", "a", "p"].map((tag) => panel.querySelector(tag));
    const isShown = Boolean(code && token);
    picture.parentElement.hidden = !isShown;
    if (isShown) picture.src = code;
    link.hidden = !token;
    if (token) Object.assign(link, { href: join, textContent: base.replace(/^http:\/\/|\/$/g, "") });
    if (error) words.replaceChildren(`There is no link to show. ${error.message}`);
    else if (!token) words.replaceChildren("For a QR code that lets others open this view, start with ", make("code", {}, "clusterdeck --share"));
    else words.replaceChildren(code ? "" : "This view is too long for a QR code. ", "Token ", make("code", {}, token));
    if (token && gives) words.append(make("small", {}, gives));
  },

  async copy(kind) {
    const panel = document.getElementById("copied");
    const [note, field, button] = ["p", "input", "button"].map((tag) => panel.querySelector(tag));
    const links = await this.links(false).catch((error) => ({ error }));
    field.hidden = Boolean(links.error);
    field.value = links[kind] ?? "";
    button.hidden = !links.token || kind === "join";
    panel.showPopover();
    field.focus();
    field.select();
    const done = copySelection() ? "Copied." : "Copy this link.";
    const reach = { plain: "It opens for anyone who has joined this server.", join: "It lets anyone in who has it." };
    const alone = "It opens on this computer alone, unless clusterdeck is started with --share.";
    note.textContent = links.error?.message ?? `${done} ${links.token ? `${reach[kind]} ${links.gives}` : alone}`;
  },
};

Object.assign(actions, {
  present: () => presenter.set(presenter.mode ? null : "1"),
  showCode: () => presenter.set(presenter.mode === "1" ? "plain" : "1"),
  enlargeCode() {
    const button = document.querySelector("#joining [data-action=enlargeCode]");
    button.ariaPressed = String(button.ariaPressed !== "true");
  },
  copyLink: () => presenter.copy("plain"),
  copyJoinLink: () => presenter.copy("join"),
});

addEventListener("resize", () => presenter.show(presenter.mode));
addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector("#joining [aria-pressed=true]")?.click());

// A link that loads a page anew keeps the mode too.
document.addEventListener("click", ({ target }) => {
  const link = presenter.mode && target.closest?.("#page a[href]:not([data-page])");
  if (!link || link.origin !== location.origin || link.pathname.includes("/api/")) return;
  link.search = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(link.search)), present: presenter.mode });
});

// Dash says nothing when it is refused a page. Loading that page anew shows the reason.
new PerformanceObserver((requests) => {
  const isRefused = ({ name, responseStatus }) => name.includes("/_dash-") && [401, 429].includes(responseStatus);
  if (requests.getEntries().some(isRefused)) location.reload();
}).observe({ type: "resource" });
