// The bars of the leading words. Rows are reused, so that their widths glide.

import { byId, element } from "./dom.js";
import { percent } from "../wording.js";

const BAR_COUNT = 4;

const list = byId("bars");

const newRow = () =>
  element("li", {}, element("bdi"), element("span", { className: "bar" }), element("span", { className: "share" }));

/** Show alternatives, best first. A confidence of null draws a word with an empty bar. */
export function drawBars(alternatives) {
  const shown = alternatives.slice(0, BAR_COUNT);
  while (list.children.length > shown.length) list.lastChild.remove();
  shown.forEach(({ word, confidence }, index) => {
    const row = list.children[index] ?? list.appendChild(newRow());
    const [name, bar, share] = row.children;
    row.classList.toggle("leading", index === 0 && confidence !== null);
    name.textContent = word;
    bar.style.setProperty("--share", percent(confidence ?? 0));
    share.textContent = confidence === null ? "" : percent(confidence);
  });
}
