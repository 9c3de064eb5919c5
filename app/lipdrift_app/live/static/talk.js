// Push-to-talk, by the space bar or by holding its button. It emits "held" when that changes.

import { byId } from "./dom.js";
import { emit } from "./events.js";
import { send } from "./link.js";

export const talk = { held: false };

const button = byId("talk");

function hold(held) {
  if (held === talk.held || (held && button.disabled)) return;
  talk.held = held;
  button.ariaPressed = held;
  send({ type: held ? "press" : "release" });
  emit("held");
}

export function enableTalk(enabled) {
  if (!enabled) hold(false);
  button.disabled = !enabled;
}

// Space keeps its usual meaning on a control that was reached by keyboard, but not on one that
// merely kept the focus after a click.
let clicked = null;
addEventListener("pointerdown", ({ target }) => (clicked = target.closest("label")?.control ?? target.closest("button, input")));

function isTalkKey({ code, target }) {
  if (code !== "Space" || button.disabled || target.closest("dialog, select, input:not([type])")) return false;
  return target === button || target === clicked || !target.matches("button, [role=switch]");
}

addEventListener("keydown", (event) => {
  if (event.code === "Tab") clicked = null;
  if (!isTalkKey(event)) return;
  event.preventDefault();
  if (!event.repeat) hold(true);
});
addEventListener("keyup", (event) => {
  if (event.code !== "Space" || !talk.held) return;
  event.preventDefault();
  hold(false);
});
addEventListener("blur", () => hold(false));

button.onpointerdown = ({ pointerId }) => {
  button.setPointerCapture(pointerId);
  hold(true);
};
button.onlostpointercapture = () => hold(false);
button.oncontextmenu = (event) => event.preventDefault();
// Enter, a switch or a screen reader can click but not hold: one click starts, the next ends.
button.onclick = ({ detail }) => detail === 0 && hold(!talk.held);
