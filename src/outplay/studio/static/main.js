// The frame around the views: the theme, the row of games, and showing the view that the address names.

import { dismiss } from "./api.js";
import { el, fill, restartable } from "./dom.js";
import { paint } from "./parts/picture.js";
import { Surface } from "./parts/surface.js";
import { gameNamed, link, studio } from "./state.js";

const links = [...document.querySelectorAll("nav a")];
const VIEWS = links.map((each) => each.hash.slice(1));
const [root, shelf] = [document.documentElement, document.querySelector("#games")];
const everLasting = new AbortController().signal;

function place() {
  const [name, text] = location.hash.slice(1).split("?");
  const query = Object.fromEntries(new URLSearchParams(text));
  const { id } = studio.games.find((game) => game.id === query.game) ?? studio.games[0];
  return { view: VIEWS.includes(name) ? name : VIEWS[0], id, query };
}

const show = restartable(everLasting, async (signal) => {
  const { view, id, query } = place();
  dismiss();
  links.forEach((each, index) => {
    each.href = link(VIEWS[index], id);
    each.ariaCurrent = VIEWS[index] === view ? "page" : null;
  });
  for (const radio of shelf.querySelectorAll("input")) radio.checked = radio.value === id;
  shelf.hidden = view === "runs" || studio.games.length === 1;
  shelf.querySelector(":checked").scrollIntoView({ block: "nearest", inline: "nearest" });
  const page = el(`div.${view}`);
  fill(document.querySelector("main"), page);
  const [module, game] = await Promise.all([import(`./views/${view}.js`), view !== "runs" && gameNamed(id)]);
  signal.throwIfAborted();
  await module.show(page, { game, query, signal });
});

function tile({ id, title }) {
  const radio = el("input", { type: "radio", name: "game", value: id });
  radio.onchange = () => (location.hash = link(place().view, id));
  const cover = new Surface((pen, width, height, picture) => paint(pen, picture, width, height), everLasting);
  shelf.append(el("label", {}, radio, el("span.tile", {}, el("span.cover", {}, cover.node), el("span", {}, title))));
  return async () => cover.show((await gameNamed(id)).cover?.picture);
}

function setTheme(theme) {
  root.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(localStorage.theme ?? (prefersDark.matches ? "dark" : "light"));
prefersDark.onchange();
document.querySelector("#theme").onclick = () =>
  setTheme((localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark"));

// A list or a radio button keeps the arrow keys while it has the focus. After a click, the game should have them.
let byPointer = false;
for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => (byPointer = kind === "pointerdown"), true);
addEventListener("change", ({ target }) => byPointer && target.matches("select") && target.blur());
addEventListener(
  "click",
  ({ target }) => byPointer && target.matches("[type=radio], [type=checkbox]") && target.blur(),
);

const covers = studio.games.map(tile);
addEventListener("hashchange", show);
show().finally(async () => {
  for (const draw of covers) await draw().catch(() => {}); // A broken game says so when it is chosen.
});
