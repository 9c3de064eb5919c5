// A passing message, with at most one thing to do about it.

import { state, update, watch } from "./state.js";

const SHOWN_MS = 9000;
let timer;

export function toast(text, action = null) {
  update({ toast: { text, action } });
  clearTimeout(timer);
  timer = setTimeout(() => update({ toast: null }), SHOWN_MS);
}

/** Say that work is under way. The message stays until another replaces it. */
export function toastWhileWorking(text) {
  toast(text);
  clearTimeout(timer);
}

// Inside a dialog, the Undo of an earlier change would seem to belong to that dialog.
watch(
  () => [state.dialog],
  (dialog) => dialog && state.toast?.action && update({ toast: null }),
);
