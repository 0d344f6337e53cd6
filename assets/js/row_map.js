// The Map page: a second file to place, and a new data set to open.

parts.kinds.open = (page, data) => {
  // Or coming back would store the coordinates and leave again.
  address.change({ action: null });
  address.go(page, data);
};

actions.place = () =>
  files.pick((file) => {
    const { visit } = address;
    files.send(file, (received) => visit === address.visit && gate.set({ new_file: received, new_name: file.name }));
  });
