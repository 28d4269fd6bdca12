// Building the page. Strings always become text nodes, so nothing that a game or a file says is read as markup.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-")) node.setAttribute(key, value);
    else node[key] = value;
  }
  fill(node, ...children);
  return node;
}

/** Replace a node's children. Lists are flattened, and false, null and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
}

/** Setting text that has not changed would still cost a layout. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const card = (title, ...children) => el("section.card", {}, title && el("h2", {}, title), ...children);

export const field = (label, control, title = "") => el("label.field", { title }, el("span", {}, label), control);

export const button = (label, onclick, kind = "plain") => el(`button.${kind}`, { type: "button", onclick }, label);

/** `choices` are [value, label] pairs. */
export function select(choices, value, onchange) {
  const node = el(
    "select",
    {},
    choices.map(([each, label]) => el("option", { value: each }, label)),
  );
  node.selectedIndex = Math.max(
    choices.findIndex(([each]) => String(each) === String(value)),
    0,
  );
  node.onchange = () => onchange?.(node.value);
  return node;
}

export function segments(label, choices, value, onchange) {
  const option = ([each, text]) => {
    const radio = el("input", { type: "radio", name: label, checked: each === value, onchange: () => onchange(each) });
    return el("label", {}, radio, el("span", {}, text));
  };
  return el("div.segments", { role: "radiogroup", "aria-label": label }, choices.map(option));
}

/** Call `handle(key, event)` for key presses that no control has a use for. It gives true for those that it takes. */
export function onKey(signal, handle) {
  const listen = (event) => {
    const isTyping = event.target.matches("select, input:not([type=checkbox], [type=radio], [type=range])");
    const isSteering = event.key.startsWith("Arrow") && event.target.matches("input");
    const isPressing = event.key === " " && event.target.matches("button, summary, input:not([type=range])");
    if (isTyping || isSteering || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(keyName(event), event)) event.preventDefault();
  };
  addEventListener("keydown", listen, { signal });
}

export const keyName = (event) => (event.key === " " ? "space" : event.key.replace("Arrow", "").toLowerCase());

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

/** Gives a function that starts `work(signal)`, and first aborts whatever it started before. */
export function restartable(outer, work) {
  let running;
  return () => {
    running?.abort();
    running = new AbortController();
    return work(AbortSignal.any([outer, running.signal]));
  };
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, signDisplay: "negative" });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function number(value) {
  if (value === null) return "–";
  const size = Math.abs(value);
  return (size >= 1e5 ? COMPACT : size >= 100 ? WHOLE : PLAIN).format(size < 1e-4 ? 0 : value);
}
