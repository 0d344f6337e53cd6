// Uploads stream to the server as they are, and the Data page then reads them. A file may be
// dropped on any page, and cells may be pasted on the Data page.

const RECENT_FILES = 6;
const ASKED_ABOVE_BYTES = 2 ** 20;
const RECENT_KEY = "clusterdeck-files";

// A browser may deny its storage to a frame from another site, as in a notebook.
const storage = (() => {
  try {
    return localStorage;
  } catch {
    const held = new Map();
    return { getItem: (key) => held.get(key), setItem: (key, text) => held.set(key, text) };
  }
})();

const files = {
  request: null,

  pick(use) {
    const input = make("input", { type: "file", onchange: () => input.files[0] && use(input.files[0]) });
    input.click();
  },

  // `steps` are changes of the recipe with which the file is to be read.
  upload(file, steps = null) {
    this.send(file, async (received) => {
      const { name } = file;
      if (await analyses.isOne(file)) return analyses.open({ received, name });
      if (address.page === "analysis" && address.query.analysis) return gate.set({ new_file: received, new_name: name });
      // The current data stays in the address until the new file has been read.
      const query = { data: address.query.data ?? null, file: received, name };
      const edit = steps && JSON.stringify(steps);
      address.open(address.href("data", address.merge(query, { edit })));
    });
  },

  // `then` gets the name under which the server keeps the file.
  async send(file, then) {
    if (!file || !gate.isOpen) return;
    const limit = Number(document.getElementById("top").dataset.maxBytes);
    const tooLarge = `It is larger than ${(limit / 2 ** 30).toFixed(0)} GiB. Load a sample of its rows, or fewer columns.`;
    if (file.size > limit) return this.refuse(file, tooLarge);

    try {
      // A large file that does not fit is refused before it travels.
      if (file.size > ASKED_ABOVE_BYTES) await ask(`room?bytes=${file.size}`);
    } catch (error) {
      return this.refuse(file, error.message);
    }

    gate.cancel();
    this.abandon();
    const request = (this.request = new XMLHttpRequest());
    const report = (share) => progress.offer(`Sending ${file.name}`, "Cancel", "abort", "working", share);
    request.open("PUT", "api/upload");
    request.responseType = "json";
    request.upload.onprogress = (sent) => report(sent.loaded / (sent.total || 1));
    request.upload.onload = () => report(null);
    request.onabort = () => gate.redraw();
    request.onerror = () => this.refuse(file, "It could not be sent. Is it a file, and is clusterdeck still running?");
    request.onload = () => {
      const { file: received, error } = request.response ?? {};
      if (received) then(received);
      else this.refuse(file, error ?? `The server answered ${request.status}.`);
    };
    report(0);
    request.send(file);
  },

  abandon() {
    if (!this.request) return;
    this.request.onabort = null;
    this.request.abort();
  },

  refuse(file, why) {
    progress.show({ state: "failed", text: `${file.name} was not loaded. ${why}` });
    progress.offer("The current data is unchanged.", "Continue", "redraw");
  },

  // Kept in this browser, so that one visitor's files are not listed for another.
  recent: () => JSON.parse(storage.getItem(RECENT_KEY) ?? "[]"),

  keep(recent) {
    storage.setItem(RECENT_KEY, JSON.stringify(recent.slice(0, RECENT_FILES)));
    this.list(false);
  },

  putFirst(name, data) {
    this.keep([{ name, data }, ...this.recent().filter((other) => other.data !== data)]);
  },

  // A file's entry follows its preparation.
  follow(before, data) {
    this.keep(this.recent().map((file) => (file.data === before ? { ...file, data } : file)));
  },

  // The server has stored a new file or a change under `data`, which is about to enter the address.
  prepared(before, data) {
    const { file, name, edit } = address.query;
    if (file) {
      this.putFirst(name, data);
      address.left.delete(`data ${before}`);
    } else if (data !== address.query.data) {
      this.follow(before, data);
      recipe.changed(data);
    }
    recipe.offerUndo(data);
    if (file || edit) recipe.moveOn(data);
    if (file) lessons.loaded(data);
  },

  list(unfold = true) {
    const links = this.recent().map(({ name, data }) => {
      const link = make("a", { title: name, href: address.href("data", { data }) }, name);
      Object.assign(link.dataset, { page: "data", data });
      return link;
    });
    document.getElementById("recent")?.replaceChildren(...links);
    // Beside a file of the user's, what there is to say about it needs the room.
    const { data, file } = address.query;
    const own = file || this.recent().some((each) => each.data === data);
    if (unfold) analyses.list();
    if (unfold) document.getElementById("other-data")?.toggleAttribute("open", !own);
  },
};

document.addEventListener("change", ({ target }) => {
  if (target.id !== "file") return;
  files.upload(target.files[0]);
  target.value = ""; // Or choosing the same file again would not count as a change.
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") files.upload(event.dataTransfer.files[0]);
  });
}

document.addEventListener("paste", (event) => {
  if (address.page !== "data" || event.target.closest?.("input:not(#paste, [type=checkbox])")) return;
  event.preventDefault();
  // A spreadsheet copies a picture of its cells along with their text. A copied file has its name.
  const text = event.clipboardData.getData("text/plain");
  const [file] = event.clipboardData.files;
  if (file && !/[\t\n]/.test(text.trim())) files.upload(file);
  else if (text.trim()) files.upload(new File([text], "Pasted cells"));
});
