// Uploads stream to the server as they are. A file may be dropped on any page.

const RECENT_FILES = 6;
const RECENT_KEY = "clusterdeck-files";

const files = {
  request: null,

  upload(file) {
    if (!file || !gate.isOpen) return;
    const fail = (text) => {
      progress.show({ state: "failed", text: `${file.name} was not loaded. ${text}` });
      progress.offer("The current data is unchanged.", "Continue", "redraw");
    };
    const limit = Number(document.getElementById("top").dataset.maxBytes);
    if (file.size > limit) return fail(`It is larger than ${(limit / 2 ** 30).toFixed(0)} GB.`);

    gate.cancel();
    this.request?.abort();
    const request = (this.request = new XMLHttpRequest());
    const report = (text, share) => progress.offer(text, "Cancel", "abort", "working", share);
    request.open("PUT", address.href("api/upload", { name: file.name }));
    request.responseType = "json";
    request.upload.onprogress = (sent) => report(`Sending ${file.name}`, sent.loaded / (sent.total || 1));
    request.upload.onload = () => report(`Reading ${file.name}`, null);
    request.onabort = () => gate.redraw();
    request.onerror = () => fail("The file could not be sent. Is clusterdeck still running?");
    request.onload = () => {
      const { data, error } = request.response ?? {};
      if (!data) return fail(error ?? `The server answered ${request.status}.`);
      this.remember(file.name, data);
      address.go("data", data);
    };
    report(`Sending ${file.name}`, 0);
    request.send(file);
  },

  // Kept in this browser, so that one visitor's files are not listed for another.
  recent: () => JSON.parse(localStorage.getItem(RECENT_KEY) ?? "[]"),

  remember(name, data) {
    const others = this.recent().filter((file) => file.data !== data);
    localStorage.setItem(RECENT_KEY, JSON.stringify([{ name, data }, ...others].slice(0, RECENT_FILES)));
  },

  // A file's entry follows its preparation.
  prepared(before, data) {
    const recent = this.recent().map((file) => (file.data === before ? { ...file, data } : file));
    localStorage.setItem(RECENT_KEY, JSON.stringify(recent));
    this.list();
  },

  list() {
    const links = this.recent().map(({ name, data }) => {
      const link = document.createElement("a");
      Object.assign(link, { textContent: name, href: address.href("data", { data }) });
      Object.assign(link.dataset, { page: "data", data });
      return link;
    });
    document.getElementById("recent")?.replaceChildren(...links);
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
