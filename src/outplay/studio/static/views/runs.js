// Runs: every saved run, their curves laid over each other, and downloads.

import { get, post, send } from "../api.js";
import { button, card, el, fill, number, segments, select, write } from "../dom.js";
import { CHAMPION, ITERATION, SECONDS, STEPS, chart, points } from "../parts/chart.js";
import { link, remembered, shortName, studio } from "../state.js";

const AXES = [
  [SECONDS, "Seconds"],
  [STEPS, "Moves"],
  [ITERATION, "Iterations"],
];
const [COLORS, FIRST_SHOWN] = [6, 4];
const HEADINGS = ["Run", "Game", "Method", "Score", "Seconds", "Moves", ""];

export async function show(page, { query, signal }) {
  const runs = await get("runs", {}, signal);
  if (!runs.length) {
    const train = el("a", { href: link("train", query.game ?? "") }, "Train an agent");
    return fill(
      page,
      card("Runs", el("p.invitation", {}, `There is nothing in ${studio.folder} yet. `, train, ", and it shows here.")),
    );
  }
  const chosen = remembered({}, "runs", { axis: SECONDS });
  const { subject } = runs.find((run) => run.game === query.game) ?? runs[0];
  const shown = new Set(runs.filter((run) => run.subject === subject && run.last).slice(0, FIRST_SHOWN));
  const [curves, plot, legend] = [new Map(), chart(signal), el("p.legend")];
  const report = el("p.note", { role: "status" });

  async function draw() {
    for (const run of shown) curves.set(run, curves.get(run) ?? (await get("runs/curve", { run: run.name }, signal)));
    const lines = [...shown].map((run, place) => ({
      name: shortName(run.name),
      color: `series${place % COLORS}`,
      points: points(curves.get(run) ?? [], chosen.axis, CHAMPION),
    }));
    plot.show({ lines, unit: chosen.axis === SECONDS ? " s" : "" });
    fill(
      legend,
      lines.map((line) => el(`span.${line.color}`, {}, line.name)),
    );
  }

  function row(run) {
    const tick = el("input", { type: "checkbox", checked: shown.has(run), disabled: !run.last });
    tick.onchange = () => draw(tick.checked ? shown.add(run) : shown.delete(run));
    const figures = ["champion", "seconds", "steps"].map((key) => number(run.last?.[key] ?? null));
    const cells = [run.subject ?? "any", run.method, ...figures];
    const name = el("th", { scope: "row" }, el("label.check", {}, tick, shortName(run.name)));
    const labelled = cells.map((text, place) => el("td", { "data-heading": HEADINGS[place + 1] }, text));
    return el("tr", {}, name, labelled, el("td", {}, el("div.row", {}, actions(run, report))));
  }

  const axes = segments("Plot against", AXES, chosen.axis, (axis) => draw((chosen.axis = axis)));
  const head = el(
    "thead",
    {},
    el(
      "tr",
      {},
      HEADINGS.map((heading) => el("th", { scope: "col" }, heading)),
    ),
  );
  fill(
    page,
    card(
      "",
      el("div.heading", {}, el("h2", {}, "The champions' scores"), axes),
      el("div.chart", {}, plot.node),
      legend,
    ),
    card("", el("table", {}, head, el("tbody", {}, runs.map(row))), report),
  );
  await draw();
}

function actions(run, report) {
  const resume = async () => {
    await post("training/resume", { run: run.name });
    location.hash = link("train", run.game);
  };
  const open = (view, text) => el("a.button", { href: link(view, run.game, { run: run.name }) }, text);
  const formats = select(Object.entries(studio.downloads));
  formats.ariaLabel = `Format for ${shortName(run.name)}`;
  const exporting = el(
    "span.joined",
    {},
    formats,
    button("Export", async () => write(report, await download(run, formats.value))),
  );
  return [
    run.game && [open("watch", "Watch"), open("play", "Play"), run.resumable && button("Resume", resume)],
    exporting,
  ].flat(2);
}

async function download(run, format) {
  const response = await send(`runs/download?${new URLSearchParams({ run: run.name, format })}`);
  const name = response.headers.get("content-disposition").split("=")[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Exported ${name}. ${decodeURIComponent(response.headers.get("x-notes"))}`;
}
