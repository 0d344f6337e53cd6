// The Export menu: every table and graph of the page on screen, its script and its report.

const TABLE_FORMATS = { CSV: "csv", Excel: "xlsx", Parquet: "parquet" };
const QUIET_DOWNLOAD_MS = 500;

const handing = {
  // A fetched file is held in memory, so a larger one is left to the browser.
  mostHeldBytes: 1e8,

  // `ways` maps each button's label to what gives [file name, content].
  line(title, ways) {
    const buttons = Object.entries(ways).map(([label, get]) => {
      const properties = { className: "quiet", ariaLabel: `${title} as ${label}`, onclick: () => this.save(title, get) };
      return make("button", properties, label);
    });
    return make("li", {}, make("span", { title }, title), ...buttons);
  },

  // Each [title, address] of a table that this page offers.
  tables(query) {
    const own = (page, more) => address.href(`api/${page}/download`, { ...query, ...more });
    const titled = (text) => text.replace(/^Download ?/, "").replace(/^./, (first) => first.toUpperCase());
    const found = [...document.querySelectorAll('#page a[href*="/download"]')]
      .filter(({ href, search }) => !href.includes("api/data/") && (address.page !== "analysis" || search.includes("new_file=")))
      .map((link) => {
        const table = new URLSearchParams(link.search).get("table")?.replaceAll("_", " ");
        return link.id === "download" ? [titled(link.text) || "Table", own(address.page)] : [titled(table ?? link.text), link.href];
      });
    if (address.page === "cluster") found.unshift(["Rows with names and confidence", own("segments")]);
    const listed = [...document.querySelectorAll("#tables option:not([hidden])")];
    return new Map([...found, ...listed.map(({ text, value }) => [text, own(address.page, { table: value })])]);
  },

  tableLine([title, href]) {
    const formats = /[?&]table=spmf/i.test(href) ? { Text: "csv" } : TABLE_FORMATS;
    const way = ([label, format]) => [label, () => this.fetch(`${href}${href.includes("?") ? "&" : "?"}format=${format}`)];
    return this.line(title, Object.fromEntries(Object.entries(formats).map(way)));
  },

  figureLine(plot) {
    const title = pictures.title(plot);
    const words = `${document.querySelector("#data-name a")?.text.split(".")[0] ?? ""} ${address.page} ${title}`;
    const name = words.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu).join("-").slice(0, 100);
    const way = (format) => async () => [`${name}.${format}`, await pictures[format](plot)];
    return this.line(title, { PNG: way("png"), SVG: way("svg") });
  },

  documents(query) {
    const rows = make("input", { type: "checkbox" });
    const get = (what, more) => this.fetch(address.href(`api/${address.page}/${what}`, { ...query, ...more }));
    const report = [
      this.line("Report", { HTML: () => get("report", { single_rows: Number(rows.checked) }) }),
      make("li", {}, make("label", {}, rows, " Let the report show individual rows")),
    ];
    const hasReport = !["map", "network"].includes(address.page);
    return [...(hasReport ? report : []), this.line("Script that repeats this view", { Python: () => get("script") })];
  },

  open() {
    const menu = document.getElementById("export");
    // A name that was typed just before the click has not been painted yet.
    const { edits, naming } = address.query;
    const query = parts.shown && address.merge(parts.shown, { edits: edits ?? null, naming: naming ?? null });
    const sections = Object.entries({
      "To send on": query && !["data", "learn"].includes(address.page) ? this.documents(query) : [],
      Figures: pictures.plots().map((plot) => this.figureLine(plot)),
      Tables: query ? [...this.tables(query)].map((table) => this.tableLine(table)) : [],
    }).filter(([, lines]) => lines.length);
    const note = make("p", { role: "status" }, sections.length ? "" : "There is no result on this page yet.");
    menu.replaceChildren(...sections.flatMap(([title, lines]) => [make("h2", {}, title), make("ul", {}, ...lines)]), note);
    menu.showPopover();
    menu.querySelector("button")?.focus();
  },

  // Left to the browser from the start, a refused download would fail without a reason.
  async fetch(href) {
    const answer = await fetch(href);
    if (!answer.ok) throw await refusal(answer);
    // The last name is the one in any script.
    const name = decodeURIComponent(answer.headers.get("Content-Disposition").match(/[^=']+$/)[0]);
    const size = Number(answer.headers.get("Content-Length"));
    if (size > this.mostHeldBytes) return answer.body.cancel().then(() => [name, href]);
    let arrived = 0;
    const transform = (chunk, next) => {
      arrived += chunk.length;
      this.say(`Receiving ${name}: ${myData.size(arrived)}${size >= arrived ? ` of ${myData.size(size)}` : ""}`);
      next.enqueue(chunk);
    };
    return [name, await new Response(answer.body.pipeThrough(new TransformStream({ transform })), answer).blob()];
  },

  say(textContent, className = "") {
    const note = document.querySelector("#export [role=status]");
    if (note) Object.assign(note, { textContent, className });
  },

  // From a link on the page. The menu's place shows how far a slow one has come.
  async download(href) {
    const menu = document.getElementById("export");
    const note = make("p", { role: "status" }, "Preparing the download…");
    menu.replaceChildren(note);
    const timer = setTimeout(() => note.isConnected && menu.showPopover(), QUIET_DOWNLOAD_MS);
    try {
      const [name, content] = await this.fetch(href);
      this.keep(name, content);
      if (content instanceof Blob) note.remove();
    } catch (error) {
      note.remove();
      progress.show({ state: "failed", text: error.message });
      progress.offer("", "Continue", "redraw");
    }
    clearTimeout(timer);
    if (note.isConnected) menu.showPopover();
    else if (!menu.firstChild) menu.hidePopover();
  },

  // `content` is a blob, or the address from which the browser is to get it.
  keep(name, content) {
    const isHeld = content instanceof Blob;
    const href = isHeld ? URL.createObjectURL(content) : content;
    save(href, name);
    this.say(isHeld ? `Saved as ${name}` : `${name} is large. It will appear among the browser's downloads.`);
    if (isHeld) setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  async save(title, get) {
    this.say(`Preparing: ${title}…`);
    try {
      this.keep(...(await get()));
    } catch (error) {
      this.say(error.message, "refused");
    }
  },
};

document.addEventListener("click", (event) => {
  const link = followedLink(event, 'a[download][href^="api/"]');
  if (!link) return;
  event.preventDefault();
  handing.download(link.href);
});

actions.export = () => handing.open();
