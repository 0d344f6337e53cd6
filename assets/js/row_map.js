// The Map page: a second file to place, and a new data set to open.

parts.kinds.open = (page, data) => {
  // Or coming back would store the coordinates and leave again.
  address.change({ action: null });
  address.go(page, data);
};

actions.place = () => {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.onchange = () => {
    const [file] = input.files;
    const { visit } = address;
    progress.offer(`Sending ${file.name}`, "Cancel", "abort", "working");
    files.abandon();
    const request = (files.request = new XMLHttpRequest());
    request.open("PUT", "api/upload");
    request.responseType = "json";
    request.onloadend = () => {
      if (visit !== address.visit) return;
      const { file: received, error } = request.response ?? {};
      if (received) gate.set({ new_file: received, new_name: file.name });
      else files.refuse(file, error ?? "It was not sent.");
    };
    request.send(file);
  };
  input.click();
};
