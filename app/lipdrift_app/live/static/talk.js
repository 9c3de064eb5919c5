// Push-to-talk, by the space bar or by holding its button.

import { repeatPrompt } from "./lesson.js";
import { send } from "./link.js";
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
let spaceIsOurs = false;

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
  if (event.code !== "Space") return;
  if (!event.repeat) spaceIsOurs = isTalkKey(event);
  if (!spaceIsOurs) return;
  event.preventDefault();
  if (!event.repeat) press();
});
addEventListener("keyup", (event) => {
  if (event.code !== "Space" || !spaceIsOurs) return;
  event.preventDefault();
  release();
});
addEventListener("blur", release);
