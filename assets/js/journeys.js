// The Journeys page: fields in which events are picked.

function submitPicker(form) {
  const inputs = [...form.querySelectorAll("input")];
  const { sets } = inputs[0].dataset;
  const { kept, list } = form.dataset;
  const entry = inputs.map((input) => input.value).join("=");
  if (list !== undefined && inputs.some((input) => !input.value.trim())) return;
  const quoted = `"${entry.replaceAll('"', '""')}"`;
  gate.set({ [sets]: list === undefined ? entry : [kept, quoted].filter(Boolean).join(",") });
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("form.picker")) return;
  event.preventDefault();
  submitPicker(event.target);
});

// Picking from the list counts at once. An event that joins a group waits for the group's name.
document.addEventListener("change", ({ target }) => {
  if (target.matches?.("form.picker input:only-child")) submitPicker(target.form);
});
