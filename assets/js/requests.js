// Requests to the server's routes under api/.

// The server's own words for a request that it refused, if it gave any.
async function refusal(response) {
  const { error } = await response.json().catch(() => ({}));
  const said = error ?? `The server answered ${response.status}.`;
  return Object.assign(new Error(said), { isExplained: Boolean(error) });
}

async function ask(route, options) {
  const response = await fetch(`api/${route}`, options);
  if (!response.ok) throw await refusal(response);
  return response.json();
}

function post(route, body, options) {
  const headers = { "Content-Type": "application/json" };
  return ask(route, { method: "POST", headers, body: JSON.stringify(body), ...options });
}
