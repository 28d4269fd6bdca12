// What to train: the method, the time, the opponent, the rules and the method's settings.

import { card, el, field, fill, write } from "../dom.js";
import { folded, optionFields, picker, rulesEditor, rulesOf, runChoices } from "../parts/pickers.js";
import { remembered, runsOf, studio } from "../state.js";

export function trainingForm(game, signal, onsubmit) {
  const chosen = remembered(game, "training", { method: "", vs: "", seconds: "10", seed: "", hidden: "" });
  const [about, more, opponent, teacher] = [el("p.note"), el("div"), el("div"), el("div")];
  const settings = () => remembered(game, `settings of ${chosen.method}`);
  const given = (key, convert = String) => (chosen[key] ? convert(chosen[key]) : null);
  const input = (key, properties) =>
    el("input", { ...properties, value: chosen[key], oninput: (event) => (chosen[key] = event.target.value) });

  function showMethod() {
    const method = studio.methods.find(({ name }) => name === chosen.method);
    write(about, method?.about ?? "Outplay tries the game, and picks a method that suits it.");
    teacher.hidden = !method?.settings.some(({ name }) => name === "teacher");
    opponent.hidden = game.players === 1 || !teacher.hidden;
    const general = [
      field(
        "hidden layers",
        input("hidden", { placeholder: "auto", pattern: "[\\d, ]+" }),
        "Their sizes, such as 64,64.",
      ),
      field("seed", input("seed", { type: "number", min: 0, placeholder: "0" }), "The same seed gives the same run."),
    ];
    // A method adjusts its defaults to the game, so they are not known yet.
    fill(
      more,
      folded("Settings", [...general, ...optionFields(method?.settings ?? [], settings(), null, () => "auto")]),
    );
  }

  async function showOpponents() {
    const builtIn = studio.opponents.filter((name) => game.search || name === "random").map((name) => [name, name]);
    const choices = [...builtIn, ...runChoices(await runsOf(game, signal))];
    fill(opponent, picker("Against", [["", "itself"], ...choices], chosen, "vs"));
    fill(teacher, picker("Teacher", choices.slice(choices.length > 1), chosen, "teacher"));
  }

  const methods = [["", "Automatic"], ...studio.methods.map(({ name }) => [name, name])];
  const seconds = input("seconds", { type: "number", min: 0.1, step: "any", required: true });
  const submit = el("button.primary", {}, "Train");
  const basics = el(
    "div.fields",
    {},
    picker("Method", methods, chosen, "method", showMethod),
    field("Seconds", seconds),
  );
  const form = el("form", {}, basics, about, opponent, teacher, submit, rulesEditor(game), more);
  form.onsubmit = (event) => {
    event.preventDefault();
    const order = { method: given("method"), hidden: given("hidden"), settings: settings() };
    const others = { vs: opponent.hidden ? null : given("vs"), teacher: teacher.hidden ? null : given("teacher") };
    onsubmit({
      ...order,
      ...others,
      game: game.id,
      rules: rulesOf(game),
      seconds: given("seconds", Number),
      seed: given("seed", Number),
    });
  };
  showMethod();
  showOpponents();
  return {
    node: card("", el("h1", {}, game.title), el("p.about", {}, game.about), form),
    seconds: () => given("seconds", Number),
    setBusy: (busy) => (submit.disabled = busy),
  };
}
