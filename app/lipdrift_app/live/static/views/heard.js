// The card: the word that was read, a question or a refusal, and what was done about it.

import { say } from "../devices/voice.js";
import { send } from "../link.js";
import { cancelActions, choose, correct } from "../results.js";
import { state, update } from "../state.js";
import { bankWords, canRead, canTeach, isAsleep, isReader, phraseFor, showsWords, wakePhrase, whyNotLearnable } from "../status.js";
import { clock, nameOfStatus, percent, sentence } from "../wording.js";
import { drawBars } from "./bars.js";
import { byId, element, isOutdated, redraw, setText, showLargeWord, showText, wordButton } from "./dom.js";

const WORDS_NAMED = 10;
const CHOICES = 3;
const REPORTS_LISTED = 3;

const actionReports = () => state.server.actions?.reports ?? [];

/** Whether a command can still be called off. */
const isPending = ({ status }) => status === "confirm" || status === "retrying";

function whileWaiting() {
  const words = bankWords();
  const more = words.length > WORDS_NAMED ? ` and ${words.length - WORDS_NAMED} more` : "";
  if (words.length === 0) return ["No words yet", "They come from the server."];
  if (state.clip) return ["Watching the video", "Its words appear here."];
  if (!canRead()) return ["Not listening", "No word or call will come until the connection is back."];
  if (!isReader()) return ["Not reading lips here", "Calls, and what actions do, still appear on this page."];
  if (isAsleep()) return [`Mouth “${wakePhrase()}”`, "Then a command, within a few seconds."];
  if (state.server.bank.source === "bundled") return ["Mouth a digit", "From zero to nine. No sound is needed."];
  return ["Mouth a word", `${words.slice(0, WORDS_NAMED).join("\u00a0· ")}${more}`];
}

/** The card's kind, heading and note. */
function wording() {
  const { card } = state;
  if (!card) return ["waiting", ...whileWaiting()];
  if (!card.result) return ["failure", card.heading, card.note];
  const { word, outcome, confidence, amended, alternatives, why } = card.result;
  const reason = why ? sentence(why) : "";
  const how = { chosen: "You chose this", corrected: "You corrected this" }[amended] ?? `${percent(confidence)} confident. ${reason}`;
  if (word !== null) return ["word", word, how];
  if (amended) return ["waiting", "None of your words", how];
  if (outcome === "ask") return ["question", alternatives[0].word, reason];
  return ["refusal", "Not sure", `${reason} ${alternatives.length ? "Was it one of these?" : "Try that again."}`];
}

function drawHeading(kind, heading) {
  const node = byId("word");
  if (!isOutdated(node, state.card?.result?.id, kind, heading)) return;
  showLargeWord(node, heading);
  if (kind === "question") node.replaceChildren("Did you mean ", element("em", {}, element("bdi", {}, heading)), "? Say it again.");
  if (kind === "word" && matchMedia("(prefers-reduced-motion: no-preference)").matches) {
    node.animate({ opacity: [0, 1], scale: [0.92, 1] }, { duration: 180, easing: "ease-out" });
  }
}

/** What the card's own result has done. On a small screen the list of actions is out of sight. */
function drawOutcome(result) {
  const reports = actionReports().filter(({ results }) => results.includes(result?.id));
  const outcome = ({ status, answer, detail }) => (status === "done" ? answer || "Done" : sentence(detail));
  showText(byId("outcome"), reports.map(outcome).join("\n"));
  byId("outcome").classList.toggle("done", reports.every(({ status }) => status === "done"));
  byId("cancel-command").hidden = !reports.some(isPending);
}

function reportLine(report) {
  const { status, said, answer, detail, time, command } = report;
  const shownAnswer = answer && element("bdi", { className: "answer" }, answer);
  const deed = answer && detail.endsWith(`: ${answer}`) ? detail.slice(0, -answer.length - 2) : detail;
  return element(
    "li",
    { className: status },
    element("strong", {}, nameOfStatus(status)),
    element("span", {}, shownAnswer, element("bdi", {}, `“${said}”`), `: ${deed}`),
    isPending(report) ? element("button", { className: "small", onclick: () => cancelActions(command) }, "Cancel") : "",
    element("time", { className: "quiet" }, clock(1000 * time)),
  );
}

function drawActions() {
  const { actions } = state.server;
  byId("actions").hidden = !actions;
  if (!actions) return;
  const listed = actions.reports.filter((report, index) => index < REPORTS_LISTED || isPending(report));
  setText(byId("actions-file"), `${actions.file}${actions.dryRun ? " · dry run" : ""}`);
  showText(byId("actions-unusable"), actions.unusable.map(sentence).join(" "));
  redraw(byId("action-reports"), listed, () => listed.map(reportLine));
}

/** Whether the button keeps a word that was tapped as a take of it, with no further question. */
const teachesAtOnce = (result) => result.amended === "chosen" && !whyNotLearnable(result);

function tap(word) {
  send({ type: "tapped", id: state.card.result.id, word });
  choose(state.card.result, word);
}

export function drawHeard() {
  const result = state.card?.result;
  const [kind, heading, note] = wording();
  const isUnsure = kind === "question" || kind === "refusal";
  byId("invitation").hidden = state.server.bank.source !== "bundled";
  byId("heard").dataset.kind = kind;
  drawHeading(kind, heading);
  setText(byId("confidence"), note.trim());
  drawOutcome(result);
  const choices = isUnsure ? result.alternatives.slice(0, CHOICES).map(({ word }) => word) : [];
  redraw(byId("choices"), choices, () => choices.map((word) => wordButton(word, () => tap(word))));
  byId("repeat").hidden = kind !== "word";
  const isOpen = result && result.amended !== "corrected";
  const teaches = isOpen && (teachesAtOnce(result) || (isUnsure && !whyNotLearnable(result)));
  showText(byId("wrong"), isOpen && (teaches ? "Teach it this" : isUnsure ? "None of these" : "That was wrong"));
  byId("wrong").disabled = Boolean(isOpen) && teachesAtOnce(result) && !canTeach();
  const bars = state.leading?.length ? state.leading : result?.alternatives;
  byId("bars").hidden = !showsWords();
  drawBars(bars?.length ? bars : bankWords().map((word) => ({ word, confidence: null })));
  drawActions();
}

byId("repeat").onclick = () => say(phraseFor(state.card.result.word), { asked: true });
byId("cancel-command").onclick = () => cancelActions(state.card.result.id);
byId("wrong").onclick = () => {
  const { result } = state.card;
  if (teachesAtOnce(result)) return correct(result, result.word);
  cancelActions(result.id);
  // Lips go on moving while the dialog is open, so it holds on to the result that was meant.
  update({ dialog: { id: "correction", result } });
};
