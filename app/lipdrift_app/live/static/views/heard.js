// The card: the word that was read, the choices when it is unsure, and what was done about it.

import { say } from "../devices/voice.js";
import { act, choose, correct } from "../results.js";
import { state, update } from "../state.js";
import { bankWords, isAsleep, wakePhrase, whyNotLearnable } from "../status.js";
import { clock, percent, sentence } from "../wording.js";
import { drawBars } from "./bars.js";
import { byId, element, isOutdated, redraw, setText, showLargeWord, showText, wordButton } from "./dom.js";

const WORDS_NAMED = 10;
const CHOICES = 3;
const OUTCOMES = { done: "Done", failed: "Failed", dry_run: "Dry run", confirm: "Confirm", incomplete: "Unfinished" };

function whileWaiting() {
  const words = bankWords();
  const more = words.length > WORDS_NAMED ? ` and ${words.length - WORDS_NAMED} more` : "";
  if (words.length === 0) return ["No words yet", "They come from the server."];
  if (state.clip) return ["Watching the video", "Its words appear here."];
  if (isAsleep()) return [`Mouth “${wakePhrase()}”`, "Then a command, within a few seconds."];
  if (state.server.bank.source === "bundled") return ["Mouth a digit", "From zero to nine. No sound is needed."];
  return ["Mouth a word", `${words.slice(0, WORDS_NAMED).join("\u00a0· ")}${more}`];
}

/** Why a word has not acted, or "". On a small screen the list of actions is out of sight. */
function setback({ word, time }) {
  const isAbout = (report) => report.time >= time && report.said.endsWith(word);
  const report = state.actionReports.find((each) => isAbout(each) && !["done", "dry_run", "cancelled"].includes(each.status));
  if (!report) return "";
  return ` · ${report.status === "failed" ? "its action failed" : report.detail}`;
}

/** The card's kind, heading and note. */
function wording() {
  const { card } = state;
  if (!card) return ["waiting", ...whileWaiting()];
  if (!card.result) return ["failure", card.heading, card.note];
  const { word, confidence, amended, alternatives, reason } = card.result;
  const how = { chosen: "You chose this", corrected: "You corrected this" }[amended] ?? `${percent(confidence)} confident`;
  if (word !== null) return ["word", word, how + setback(card.result)];
  if (amended) return ["waiting", "None of your words", "You corrected this"];
  return ["unsure", "Not sure", `${reason ? `${sentence(reason)} ` : ""}${alternatives.length ? "Was it one of these?" : "Try that again."}`];
}

/** Whether the button keeps a word that was tapped as a take of it, with no further question. */
const teachesAtOnce = (result) => result.amended === "chosen" && !whyNotLearnable(result);

function tap(word) {
  act(state.card.result, word);
  choose(state.card.result, word);
}

function drawActions() {
  const { actions } = state.server;
  byId("actions").hidden = !actions;
  if (!actions) return;
  setText(byId("actions-file"), `${actions.file}${actions.dryRun ? " · dry run" : ""}`);
  showText(byId("actions-unusable"), actions.unusable.map(sentence).join(" "));
  const line = ({ status, said, detail, time }) =>
    element(
      "li",
      { className: status },
      element("strong", {}, OUTCOMES[status] ?? "Not done"),
      element("span", {}, element("bdi", {}, `“${said}”`), `: ${detail}`),
      element("time", { className: "quiet" }, clock(time)),
    );
  redraw(byId("action-reports"), state.actionReports, () => state.actionReports.map(line));
}

export function drawHeard() {
  const result = state.card?.result;
  const [kind, heading, note] = wording();
  byId("invitation").hidden = state.server.bank.source !== "bundled";
  byId("heard").dataset.kind = kind;
  showLargeWord(byId("word"), heading);
  setText(byId("confidence"), note);
  const isNew = isOutdated(byId("word"), result?.id, heading);
  if (isNew && kind === "word" && matchMedia("(prefers-reduced-motion: no-preference)").matches) {
    byId("word").animate({ opacity: [0, 1], scale: [0.92, 1] }, { duration: 180, easing: "ease-out" });
  }
  const choices = kind === "unsure" ? result.alternatives.slice(0, CHOICES).map(({ word }) => word) : [];
  redraw(byId("choices"), choices, () => choices.map((word) => wordButton(word, () => tap(word))));
  byId("repeat").hidden = kind !== "word";
  const isOpen = result && result.amended !== "corrected";
  const teaches = isOpen && (teachesAtOnce(result) || (kind === "unsure" && !whyNotLearnable(result)));
  showText(byId("wrong"), isOpen && (teaches ? "Teach it this" : kind === "unsure" ? "None of these" : "That was wrong"));
  const bars = state.leading?.length ? state.leading : result?.alternatives;
  drawBars(bars?.length ? bars : bankWords().map((word) => ({ word, confidence: null })));
  drawActions();
}

byId("repeat").onclick = () => say(state.card.result.word, { asked: true });
byId("wrong").onclick = () => {
  const { result } = state.card;
  if (teachesAtOnce(result)) correct(result, result.word);
  // Lips go on moving while the dialog is open, so it holds on to the result that was meant.
  else update({ dialog: { id: "correction", result } });
};
