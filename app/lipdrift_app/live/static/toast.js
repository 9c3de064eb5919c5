// A passing message at the foot of the page, with at most one thing to do about it.

import { byId, element } from "./dom.js";

const SHOWN_MS = 9000;
const node = byId("toast");
let timer;

export function toast(text, action) {
  node.replaceChildren(element("span", {}, text));
  if (action) {
    const onclick = () => {
      node.hidden = true;
      action.run();
    };
    node.append(element("button", { className: "small", onclick }, action.label));
  }
  node.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (node.hidden = true), SHOWN_MS);
}
