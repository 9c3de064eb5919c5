// Building the page. Text only ever becomes text nodes, so a word can never be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const wordButton = (word, onclick) => element("button", { dir: "auto", onclick }, word);

/** Set text only when it differs, so that a screen reader does not announce it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Show a node with this text, or hide it when there is none. */
export function showText(node, text) {
  setText(node, text || "");
  node.hidden = !text;
}

export function showLargeWord(node, text) {
  setText(node, text);
  node.classList.toggle("long", text.length > 16);
}

const drawnFrom = new WeakMap();

/** Whether `values` differ from those that `node` was last drawn from. */
export function isOutdated(node, ...values) {
  if (drawnFrom.get(node)?.every((value, index) => Object.is(value, values[index]))) return false;
  drawnFrom.set(node, values);
  return true;
}

/** Replace a node's children, and keep the keyboard's place among them. */
export function refill(node, children) {
  const controls = () => [...node.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  node.replaceChildren(...children);
  if (place >= 0) (controls()[place] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Rebuild a node's children when `data` has changed. */
export function redraw(node, data, build) {
  if (isOutdated(node, JSON.stringify(data))) refill(node, build());
}

/** Show `text` in a field, unless it is the text that was last put there and may have been edited. */
export function fillField(field, text, ...about) {
  if (isOutdated(field, text, ...about) && field.value !== text) field.value = text;
}

/** Let `button` open the file chooser of `input`, and give the file that is chosen to `use`. */
export function onFileChosen(button, input, use) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) use(input.files[0]);
    input.value = "";
  };
}

/** Offer [value, label] pairs in a <select>. */
export function drawOptions(select, options, chosen) {
  redraw(select, options, () => options.map(([value, label]) => element("option", { value }, label)));
  if (select.value !== chosen) select.value = chosen;
}
