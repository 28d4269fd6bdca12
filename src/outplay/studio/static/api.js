// Talking to the server, and telling the person when something goes wrong.

const alert = document.querySelector("#alert");
alert.querySelector("button").onclick = () => dismiss();

const MILLISECONDS_OF_PATIENCE = 1200;
const overdue = new Set();
const showWaiting = () => (document.querySelector("#waiting").hidden = !overdue.size);

/** The response to a request that succeeded. */
export async function send(path, options) {
  const timer = setTimeout(() => showWaiting(overdue.add(timer)), MILLISECONDS_OF_PATIENCE);
  const response = await fetch(`api/${path}`, options)
    .catch((error) => {
      throw error.name === "AbortError" ? error : new Error("The studio has stopped. Start it again: outplay studio");
    })
    .finally(() => {
      clearTimeout(timer);
      if (overdue.delete(timer)) showWaiting();
    });
  if (response.status >= 500) throw new Error("Something failed in the studio. Its terminal has the details.");
  if (response.ok) return response;
  const { error, detail } = await response.json();
  throw new Error(error ?? detail);
}

const request = async (path, options) => (await send(path, options)).json();

export const get = (path, query = {}, signal) => request(`${path}?${new URLSearchParams(query)}`, { signal });

export const post = (path, body = {}, signal) =>
  request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

/** A game on the server, which is closed when `signal` aborts. `ask` posts to it. */
export async function openTable(seating, signal) {
  const table = await post("tables", seating, signal);
  const close = () => post(`tables/${table.id}/close`).catch(() => {});
  signal.addEventListener("abort", close);
  return { ...table, ask: (what, body) => post(`tables/${table.id}/${what}`, body, signal) };
}

export function dismiss() {
  alert.hidden = true;
}

// Leaving a view aborts its work, which is no error. Any other failure is shown.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name === "AbortError") return;
  alert.querySelector("pre").textContent = event.reason.message;
  alert.hidden = false;
});
