// Push-to-talk, by the space bar or by holding its button.

import { repeatPrompt } from "./lesson.js";
import { on, send } from "./link.js";
import { state, update, watch } from "./state.js";
import { canHold, intent } from "./status.js";
import { toast } from "./toast.js";

/** A press whose result has not come in this long will have none. */
const RESULT_MS = 5000;

let timer;

export function press() {
  if (state.talk === "held" || !canHold()) return;
  send({ type: "press" });
  update({ talk: "held", moving: false, awake: false });
}

export function release() {
  if (state.talk !== "held") return;
  send({ type: "release" });
  update({ talk: "released", moving: false });
}

function letGo() {
  const reason = `One press lasts at most ${state.server.limits.takeSeconds} seconds.`;
  if (intent().type === "record") return repeatPrompt(reason);
  release();
  toast(reason);
}

on("too_short", () => state.talk === "released" && update({ talk: "up", leading: null }));

watch(
  () => [state.talk],
  (talk) => {
    clearTimeout(timer);
    if (talk === "held") timer = setTimeout(letGo, 1000 * state.server.limits.takeSeconds);
    if (talk === "released") timer = setTimeout(() => update({ talk: "up", leading: null }), RESULT_MS);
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
