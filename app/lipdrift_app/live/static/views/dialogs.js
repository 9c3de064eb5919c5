// The dialogs. One that is closed is drawn empty, so that it keeps nothing that has been deleted.

import { chosenVoice } from "../devices/voice.js";
import { ask } from "../link.js";
import { choose, correct } from "../results.js";
import { remember, state, update, watch } from "../state.js";
import { bankWords, canTeach, phrases, whyNotLearnable } from "../status.js";
import { changeWithUndo, setPhrase } from "../teaching.js";
import { counted } from "../wording.js";
import { byId, drawOptions, element, isOutdated, redraw, setText, showText, wordButton } from "./dom.js";
import { drawBin, drawIgnored, drawWordEditor, editedWord } from "./takes.js";

function drawCorrection(dialog) {
  const result = dialog?.result;
  const why = result && whyNotLearnable(result);
  // A word that was renamed or deleted since the result came must not return through a correction.
  const isOffered = (word) => word !== result.word && (why || state.server.teaching.words.some((entry) => entry.word === word));
  const words = result ? [...new Set([...result.alternatives.map(({ word }) => word), ...bankWords()])].filter(isOffered) : [];
  setText(byId("correction-about"), why ? `${why} Choosing here mends only the transcript.` : "It keeps that take and learns from it. You can undo this.");
  const settle = (word) => (why ? choose : correct)(state.dialog.result, word);
  redraw(byId("correction-words"), [words, why], () => words.map((word) => wordButton(word, () => settle(word))));
  byId("no-word").hidden = Boolean(why);
  byId("teach-instead").hidden = !why || state.server.teaching.inUse;
}

function phraseField(word) {
  const input = element("input", { dir: "auto", placeholder: word, maxLength: state.server.limits.spokenCharacters });
  input.onchange = () => setPhrase(word, input.value);
  return element("label", {}, element("bdi", {}, word), input);
}

function drawPhrases(dialog) {
  const words = dialog ? bankWords() : [];
  redraw(byId("phrase-list"), words, () => words.map(phraseField));
  const texts = phrases();
  byId("phrase-list").querySelectorAll("input").forEach((input, index) => {
    const text = texts.get(words[index]) ?? "";
    if (isOutdated(input, text)) input.value = text;
  });
  const waiting = !canTeach() && state.unsavedPhrases.length;
  const warning = waiting && `${counted(waiting, "phrase")} not saved yet. Keep this tab open: it saves as soon as lipdrift answers.`;
  for (const id of ["unsaved-phrases", "unsaved-notice"]) showText(byId(id), warning);
  if (!dialog) return;
  const voices = state.voices.map(({ voiceURI, name, lang }) => [voiceURI, `${name} (${lang})`]);
  byId("voices").disabled = voices.length === 0;
  drawOptions(byId("voices"), voices.length ? voices : [["", "No local voice is installed"]], chosenVoice()?.voiceURI ?? "");
}

/** For each thing that can be deleted: the question, what follows, the button and the deed. */
const CONFIRMATIONS = {
  word: ({ word }) => [
    `Delete “${word}”?`,
    `Its ${counted(editedWord()?.takes.length ?? 0, "take")} will go to the bin. You can undo this.`,
    "Delete it",
    () => changeWithUndo({ type: "delete", word }, `Deleted “${word}”.`),
  ],
  bin: () => [
    "Empty the bin?",
    `Its ${counted(state.server.teaching.bin.length, "take")} will be deleted for good, and no earlier change can then be undone.`,
    "Empty it",
    () => ask({ type: "empty_bin" }),
  ],
  everything: () => [
    "Delete everything?",
    `All your words, takes and phrases, and the bank, are removed from ${state.server.teaching.folder ? "the computer" : "the server"}. This cannot be undone.`,
    "Delete it all",
    () => ask({ type: "erase" }),
  ],
};

function drawConfirmation(dialog) {
  const [question = "", consequence = "", label = "", run] = dialog ? CONFIRMATIONS[dialog.about](dialog) : [];
  setText(byId("confirmation-title"), question);
  setText(byId("confirmation-text"), consequence);
  setText(byId("confirm"), label);
  byId("confirm").onclick = () => {
    update({ dialog: null });
    run();
  };
}

const DRAWINGS = { correction: drawCorrection, phrases: drawPhrases, "word-editor": drawWordEditor, ignored: drawIgnored, bin: drawBin, confirmation: drawConfirmation };

export function drawDialogs() {
  for (const [id, draw] of Object.entries(DRAWINGS)) {
    const dialog = state.dialog?.id === id ? state.dialog : null;
    if (!dialog) byId(id).close();
    draw(dialog);
  }
  if (state.dialog && !byId(state.dialog.id).open) byId(state.dialog.id).showModal();
}

// A dialog about a word goes with the word, which another tab may have renamed or deleted.
watch(
  () => [state.dialog?.word !== undefined && !editedWord()],
  (isGone) => isGone && update({ dialog: null }),
);

for (const node of document.querySelectorAll("dialog")) {
  const close = (event) => {
    event.preventDefault();
    document.activeElement.blur(); // which commits what was being typed
    update({ dialog: null });
  };
  node.oncancel = node.querySelector("form[method=dialog]").onsubmit = close;
  node.onclose = () => !node.open && state.dialog?.id === node.id && update({ dialog: null });
}
byId("no-word").onclick = () => correct(state.dialog.result, null);
byId("teach-instead").onclick = () => update({ dialog: null });
byId("voices").onchange = ({ target }) => remember({ voice: target.value });
