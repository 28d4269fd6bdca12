// Train: the form, the curve as it grows, and the champion playing. With no run in hand, it shows the last that was saved.

import { dismiss, get, post } from "../api.js";
import { button, card, el, fill, number, pause, restartable, write } from "../dom.js";
import { CHAMPION, ITERATION, SECONDS, STEPS, TRAINING, chart, points } from "../parts/chart.js";
import { rulesOf } from "../parts/pickers.js";
import { link, runsOf, shortName } from "../state.js";
import { exhibition } from "./exhibition.js";
import { trainingForm } from "./training-form.js";

const [POLL_MILLISECONDS, FIRST_POLL_MILLISECONDS, MILLISECONDS_TO_SETTLE] = [500, 40, 300];
const FIGURES = ["Champion's score", "Iterations", "Moves played", "Moves a second"];
const WORDS = {
  starting: "Starting",
  training: "Training",
  finished: "Finished",
  stopped: "Stopped",
  failed: "Failed",
  saved: "Saved",
};
const isBusy = (job) => ["starting", "training"].includes(job?.state);

export async function show(page, { game, signal }) {
  const form = trainingForm(game, signal, (order) => act("start", order));
  const [curve, champion, figures] = [chart(signal), exhibition(game, signal), FIGURES.map(() => el("b"))];
  const [headline, detail, actions] = [el("h2"), el("p.detail", { role: "status" }), el("div.row")];
  const legend = el(
    "p.legend",
    {},
    el("span.accent", {}, "Champion, on fresh games"),
    el("span.muted", {}, "Training games"),
  );
  const tiles = el(
    "div.figures",
    {},
    figures.map((value, place) => el("div", {}, value, el("span", {}, FIGURES[place]))),
  );
  const progress = card(
    "",
    el("div.heading", {}, headline, actions),
    tiles,
    el("div.chart", {}, curve.node),
    legend,
    detail,
  );
  fill(page, form.node, progress, champion.node);
  let [job, stage, wasPressed] = [null, null, false];

  async function act(what, order) {
    dismiss();
    await post(`training/${what}`, order, signal);
    wasPressed = true;
    follow();
  }

  const follow = restartable(signal, async (following) => {
    for (;;) {
      job = await get("training", {}, following);
      const own = job?.game === game.id ? job : null;
      render(own ?? (isBusy(job) ? null : await lastSaved(game, following)));
      if (!isBusy(job)) return getReady(game, following);
      await pause(own && !own.curve.length ? FIRST_POLL_MILLISECONDS : POLL_MILLISECONDS, following);
    }
  });

  function render(own) {
    const [rows, last] = [own?.curve ?? [], own?.curve.at(-1)];
    const values = last && [last[CHAMPION], last[ITERATION], last[STEPS], last[STEPS] / last[SECONDS]];
    figures.forEach((node, place) => write(node, number(values?.[place] ?? null)));
    const lines = [
      { name: "Training", color: "muted", points: points(rows, SECONDS, TRAINING), faint: true },
      { name: "Champion", color: "accent", points: points(rows, SECONDS, CHAMPION), filled: true },
    ];
    curve.show({ lines, unit: " s", until: isBusy(own) ? own.until : 0 });
    page.dataset.points = rows.length;
    champion.date(own?.crowned);
    const now = [job?.run, job?.state, job?.stopping].join();
    if (stage !== now) announce(own);
    stage = now;
  }

  function announce(own) {
    const word = isBusy(own) && own.stopping ? "Stopping" : WORDS[own?.state];
    write(headline, own ? `${word} · ${shortName(own.run)}` : "Learning curve");
    fill(detail, explanation(own, job));
    detail.classList.toggle("failed", own?.state === "failed");
    const onward = (view, text) => el("a.button", { href: link(view, game.id, { run: own.run }) }, text);
    const resume = () => act("resume", { run: own.run, seconds: form.seconds() });
    if (isBusy(own))
      fill(
        actions,
        button("Stop", () => act("stop")),
      );
    else
      fill(
        actions,
        own?.curve.length > 0 && [button("Resume", resume), onward("watch", "Watch"), onward("play", "Play")],
      );
    form.setBusy(isBusy(job));
    const hasLostFocus = document.activeElement === document.body || document.activeElement.disabled;
    if (wasPressed && hasLostFocus) actions.firstChild?.focus({ preventScroll: true });
    if (wasPressed && own?.state === "starting") progress.scrollIntoView({ block: "nearest" });
    champion.show(own?.state === "saved" ? own.run : own?.crowned && "champion", isBusy(job));
  }

  follow();
}

async function getReady(game, signal) {
  await pause(MILLISECONDS_TO_SETTLE, signal);
  await post("training/prepare", { game: game.id, rules: rulesOf(game) }, signal);
}

async function lastSaved(game, signal) {
  const run = (await runsOf(game, signal)).find((each) => each.resumable);
  const message = run && `Trained by ${run.method}. Resume goes on with it, and Train starts a new run.`;
  return run && { state: "saved", run: run.name, message, curve: await get("runs/curve", { run: run.name }, signal) };
}

function explanation(own, job) {
  if (own?.state === "starting") return "A game is compiled the first time that it is trained.";
  if (own)
    return own.message || (isBusy(own) ? `Training ${own.plan}.` : own.plan && "It is saved, and can be resumed.");
  if (isBusy(job)) return el("a", { href: link("train", job.game) }, `${shortName(job.run)} is training.`);
  return "Press Train, and the curve grows here.";
}
