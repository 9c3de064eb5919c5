// A passing message, with at most one thing to do about it.

import { update } from "./state.js";

const SHOWN_MS = 9000;
let timer;

export function toast(text, action = null) {
  update({ toast: { text, action } });
  clearTimeout(timer);
  timer = setTimeout(() => update({ toast: null }), SHOWN_MS);
}
