// The recommender: adding a picked item to the basket, and choosing the customer.

patterns.onItem("[data-basket]", (item) => patterns.send(JSON.stringify(["add", "basket", item])));

document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || !target.matches?.("[data-customer]") || !target.value.trim()) return;
  gate.set({ for_customer: target.value.trim() });
  target.value = "";
});
