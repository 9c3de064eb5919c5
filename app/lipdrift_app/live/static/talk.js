// Push-to-talk, by the space bar or by holding its button.

import { repeatPrompt } from "./lesson.js";
import { send } from "./link.js";
import { state, update, watch } from "./state.js";
import { canHold, intent } from "./status.js";
import { toast } from "./toast.js";

let timer;

export function press() {
  if (state.held || !canHold()) return;
  send({ type: "press" });
  update({ held: true, moving: false, awake: false });
}

export function release() {
  if (!state.held) return;
  send({ type: "release" });
  update({ held: false, moving: false });
}

function endLongPress() {
  const reason = `One press lasts at most ${state.server.limits.takeSeconds} seconds.`;
  if (intent().type === "record") return repeatPrompt(reason);
  release();
  toast(reason);
}

watch(
  () => [state.held],
  (held) => {
    clearTimeout(timer);
    if (held) timer = setTimeout(endLongPress, 1000 * state.server.limits.takeSeconds);
  },
);

// Space keeps its usual meaning on a control that Tab has just reached. It does not on one that
// merely has the focus, after a click or when a dialog has closed.
let tabbing = false;
let tabbedTo = null;
/** The key that is being held to talk. */
let heldKey = null;

function isTalkKey({ target }) {
  if (!canHold() || state.dialog || target.matches("input:not([type])")) return false;
  return target !== tabbedTo || !target.matches("button:not(.talk), select, summary, [role=switch]");
}

addEventListener("focusin", ({ target }) => (tabbedTo = tabbing ? target : null));
addEventListener("pointerdown", () => {
  tabbing = false;
  tabbedTo = null;
});
addEventListener("keydown", (event) => {
  tabbing = event.code === "Tab";
  if (event.code === "Space" && !event.repeat && isTalkKey(event)) {
    heldKey = event.code;
    press();
  }
  // Enter has clicked the button once. If it stays down it is being held, and must not click again.
  if (event.key === "Enter" && event.repeat && event.target.matches(".talk")) heldKey = event.code;
  if (event.code === heldKey) event.preventDefault();
});
addEventListener("keyup", (event) => {
  if (event.code !== heldKey) return;
  event.preventDefault();
  heldKey = null;
  release();
});
addEventListener("blur", () => {
  heldKey = null;
  release();
});
