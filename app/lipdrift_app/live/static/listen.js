// The Listen view: the word that was read, the choices when it is unsure, and corrections.

import { showBars } from "./bars.js";
import { byId, element, showLargeWord } from "./dom.js";
import { emit, on } from "./events.js";
import { link, request } from "./link.js";
import { remember, settings } from "./settings.js";
import { toast } from "./toast.js";
import { addLine, amendLine, clearTranscript } from "./transcript.js";
import { say } from "./voice.js";
import { percent } from "./wording.js";

const WORDS_NAMED = 10;

const slider = byId("sensitivity");
const handsFree = byId("hands-free");
const dialog = byId("correction");

/** The final result on show: its `word`, its `id` while it can be corrected, and its transcript `line`. */
let shown = null;
let vocabulary = "";
let awaitingTraining = null;

function display(kind, heading, note, choices = []) {
  byId("heard").dataset.kind = kind;
  showLargeWord(byId("word"), heading);
  byId("confidence").textContent = note;
  const hadFocus = byId("choices").contains(document.activeElement);
  byId("choices").replaceChildren(...choices.map((word) => wordButton(word, () => choose(word))));
  byId("repeat").hidden = kind !== "word";
  byId("wrong").hidden = !shown?.id || link.state.bank.source !== "personal";
  byId("wrong").textContent = kind === "unsure" || shown?.chosen ? "Teach it this" : "That was wrong";
  if (hadFocus) (byId("choices").firstChild ?? byId("repeat")).focus();
}

const wordButton = (word, onclick) => element("button", { dir: "auto", onclick }, word);

function showWord(word, note) {
  shown.word = word;
  display("word", word, note);
  if (matchMedia("(prefers-reduced-motion: no-preference)").matches) {
    byId("word").animate({ opacity: [0, 1], scale: [0.92, 1] }, { duration: 180, easing: "ease-out" });
  }
}

const emptyBars = () => link.state.bank.words.map((word) => ({ word, confidence: null }));

function showWaiting() {
  const { words, source } = link.state.bank;
  const more = words.length > WORDS_NAMED ? ` and ${words.length - WORDS_NAMED} more` : "";
  shown = null;
  if (source === "bundled") display("waiting", "Mouth a digit", "From zero to nine. No sound is needed.");
  else display("waiting", "Mouth a word", `${words.slice(0, WORDS_NAMED).join("\u00a0· ")}${more}`);
  showBars(emptyBars());
}

function showResult(result) {
  if (result.alternatives.length) showBars(result.alternatives);
  if (!result.final) return;
  shown = { ...result, line: addLine(result) };
  if (result.word === null) {
    const closest = result.alternatives.slice(0, 3).map(({ word }) => word);
    display("unsure", "Not sure", closest.length ? "Was it one of these?" : "Try that again.", closest);
  } else {
    showWord(result.word, `${percent(result.confidence)} confident`);
    say(result.word);
  }
}

function choose(word) {
  shown.chosen = true;
  amendLine(shown.line, word, "chosen");
  showWord(word, "You chose this");
  say(word);
}

function correct(result, word) {
  dialog.close();
  if (!request({ type: "correct", id: result.id, word })) return;
  result.id = null;
  amendLine(result.line, word, "corrected");
  awaitingTraining = { begun: false, word };
  toast("Learning from that take…");
  if (result !== shown) return;
  if (word === null) showWaiting();
  else showWord(word, "You corrected this");
}

byId("wrong").onclick = () => {
  // Lips go on moving while the dialog is open, so hold on to the result that was meant.
  const result = shown;
  if (result.chosen) return correct(result, result.word);
  const words = new Set([...result.alternatives.map(({ word }) => word), ...link.state.bank.words]);
  words.delete(result.word);
  byId("correction-words").replaceChildren(...[...words].map((word) => wordButton(word, () => correct(result, word))));
  byId("no-word").onclick = () => correct(result, null);
  dialog.showModal();
};

function announceCorrection({ training, unlearned, undo }) {
  if (!awaitingTraining) return;
  if (training) awaitingTraining.begun = true;
  if (training || !awaitingTraining.begun) return;
  const text = awaitingTraining.word === null ? "Learned to ignore that." : `Learned “${awaitingTraining.word}” from that take.`;
  if (!unlearned) toast(text, undo && { label: "Undo", run: () => request({ type: "undo" }) });
  awaitingTraining = null;
}

function showThreshold() {
  const { bank } = link.state;
  const threshold = settings.threshold ?? (settings.handsFree ? bank.handsFreeThreshold : bank.threshold);
  slider.value = 100 - 100 * threshold;
  byId("threshold").textContent = slider.ariaValueText = `accepts ${percent(threshold)} and up`;
}

slider.oninput = () => {
  remember({ threshold: (100 - slider.value) / 100 });
  showThreshold();
};
slider.onchange = () => emit("intent");
handsFree.checked = settings.handsFree;
handsFree.onchange = () => {
  remember({ handsFree: handsFree.checked });
  if (link.state) showThreshold();
  emit("intent");
};
byId("repeat").onclick = () => say(shown.word, { asked: true });

on("result", showResult);
on("activity", ({ kind }) => {
  // Movement that comes to no result must not leave its bars under the last word.
  if (kind === "speech_end") showBars(shown?.alternatives ?? emptyBars());
});
on("erased", () => {
  clearTranscript();
  showWaiting();
});
on("link", () => {
  // A restarted server numbers its results afresh.
  if (shown) shown.id = null;
  byId("wrong").hidden = true;
  dialog.close();
});
on("state", ({ bank, teaching }) => {
  byId("invitation").hidden = bank.source !== "bundled";
  showThreshold();
  announceCorrection(teaching);
  if (vocabulary !== JSON.stringify(bank.words)) {
    vocabulary = JSON.stringify(bank.words);
    showWaiting();
  }
});
