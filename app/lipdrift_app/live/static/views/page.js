// Drawing the whole page from the state.

import { state, update } from "../state.js";
import { callWords, intent, outage, speaksAloud } from "../status.js";
import { counted } from "../wording.js";
import { drawCalls } from "./calls.js";
import { drawControls } from "./controls.js";
import { drawDialogs } from "./dialogs.js";
import { byId, element, isOutdated, showText } from "./dom.js";
import { drawHeard } from "./heard.js";
import { drawLesson } from "./lesson.js";
import { drawMessage } from "./message.js";
import { drawReport } from "./report.js";
import { drawStage } from "./stage.js";
import { drawTranscript } from "./transcript.js";
import { drawWords } from "./words.js";

function bankName() {
  if (!state.server?.bank.words.length) return null;
  const { source, name, bankName, words } = state.server.bank;
  const owner = { bundled: "Bundled digits", personal: "Your bank", file: name }[source] ?? (bankName ? `${bankName} on ${name}` : name);
  return `${owner} · ${counted(words.length, "word")}`;
}

function drawFrame() {
  const { view, hidden, dragging } = state;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  byId("listen").hidden = byId("listening-controls").hidden = view !== "listen";
  byId("teach").hidden = view !== "teach";
  document.body.dataset.view = view === "teach" && state.lesson ? "lesson" : view;
  document.body.classList.toggle("dropping", dragging);
  showText(byId("bank-name"), bankName());
  byId("silent").hidden = state.touched || !(speaksAloud() || callWords().length);
  showText(byId("outage"), outage());
  const doing = state.calls.length ? "Call" : hidden && (intent().type === "listen" ? "Listening" : "Paused");
  const title = doing ? `${doing} · lipdrift` : "lipdrift";
  if (document.title !== title) document.title = title;
}

function drawToast() {
  const node = byId("toast");
  // An open dialog covers all that is outside it, and puts it out of reach.
  const parent = state.dialog ? byId(state.dialog.id) : document.body;
  if (node.parentNode.parentNode !== parent) parent.append(node.parentNode);
  if (!isOutdated(node, state.toast)) return;
  const { text = "", action } = state.toast ?? {};
  const onclick = () => {
    update({ toast: null });
    action.run();
  };
  node.replaceChildren(element("span", {}, text), action ? element("button", { className: "small", onclick }, action.label) : "");
  node.hidden = !text;
}

// The second click of a double click would repeat the first, or land on whatever has moved there.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

const isUsable = (node) => node !== document.body && node.getClientRects().length > 0 && !node.disabled;

/** When the focused control has gone, focus what held it, so that the keyboard keeps its place. */
function rescueFocus(holder) {
  if (isUsable(document.activeElement)) return;
  const ids = [state.dialog?.id, "heard", "lesson", "training", "your-words"];
  [holder, ...ids.map(byId)].find((node) => node && isUsable(node))?.focus({ preventScroll: true });
}

export function drawPage() {
  const focused = document.activeElement;
  const holder = focused.closest("[tabindex='-1']");
  drawFrame();
  drawCalls();
  drawStage();
  drawControls();
  if (state.server) {
    drawHeard();
    drawMessage();
    drawTranscript();
    drawLesson();
    drawReport();
    drawWords();
    drawDialogs();
  }
  drawToast();
  if (focused !== document.body) rescueFocus(holder);
  // On a small screen, what has just begun would otherwise be out of sight.
  const begun = [state.clip?.file, state.clip?.plays, state.card?.heading, state.lesson === null, state.view];
  if (isOutdated(document.body, ...begun)) scrollTo(0, 0);
}
