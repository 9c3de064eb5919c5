// Building the page. Text only ever becomes text nodes, so a word can never be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Set text only when it differs, so that a screen reader does not announce it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Show a node with this text, or hide it when there is none. */
export function showText(node, text) {
  setText(node, text ?? "");
  node.hidden = !text;
}

export function showLargeWord(node, text) {
  node.textContent = text;
  node.classList.toggle("long", text.length > 16);
}

const drawnFrom = new WeakMap();

/** Rebuild a node's children when `data` has changed, and keep the keyboard's place among them. */
export function redraw(node, data, build) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(node) === key) return;
  drawnFrom.set(node, key);
  const controls = () => [...node.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  node.replaceChildren(...build());
  if (place >= 0) (controls()[place] ?? controls().at(-1))?.focus();
}
