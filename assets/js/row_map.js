// A data set made of a map or a selection to open, and a second file to place on a map.

parts.kinds.open = (page, data) => {
  // Or coming back would store that data and leave again.
  address.change({ action: null, only: null });
  address.go(page, data);
};

actions.place = () =>
  files.pick((file) => {
    const { visit } = address;
    files.send(file, (received) => visit === address.visit && gate.set({ new_file: received, new_name: file.name }));
  });
