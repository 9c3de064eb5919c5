// The running record of what was said, newest first.

import { byId, element } from "./dom.js";
import { toast } from "./toast.js";
import { phraseFor, say } from "./voice.js";
import { percent } from "./wording.js";

const MOST_LINES = 500;
const list = byId("transcript");

function enableButtons() {
  byId("copy").disabled = byId("clear").disabled = list.children.length === 0;
}

/** Add a line for a final result, and return it. A run of no-matches takes up one line. */
export function addLine({ word, confidence }) {
  if (word === null && list.firstChild?.className === "unsure") list.firstChild.remove();
  const time = new Date().toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  const line = element("li", {}, element("time", { className: "quiet" }, time), element("span"), element("span", { className: "quiet" }));
  amendLine(line, word, word === null ? "" : percent(confidence));
  list.prepend(line);
  list.children[MOST_LINES]?.remove();
  enableButtons();
  return line;
}

export function amendLine(line, word, note) {
  line.className = word === null ? "unsure" : "";
  const sayAgain = { dir: "auto", title: "Say it again", onclick: () => say(word, { asked: true }) };
  line.children[1].replaceChildren(word === null ? "no match" : element("button", sayAgain, phraseFor(word)));
  line.children[2].textContent = note;
}

export function clearTranscript() {
  list.replaceChildren();
  enableButtons();
}

byId("clear").onclick = clearTranscript;
byId("copy").onclick = async () => {
  const lines = [...list.querySelectorAll("button")].map((line) => line.textContent);
  await navigator.clipboard.writeText(lines.reverse().join("\n"));
  toast("Copied.");
};
