// The list of the user's words, its history, the ways to add to it, and where it is kept.

import { addWords, redo, undo } from "../changes.js";
import { startLesson } from "../lesson.js";
import { missingPrompts, refresherPrompts } from "../prompts.js";
import { remember, state, update } from "../state.js";
import { canRecord, canTeach, contents, phrases } from "../status.js";
import { importWords, teachFromRecording } from "../uploads.js";
import { counted, linesOf, nameOfTake } from "../wording.js";
import { byId, element, fillField, onFileChosen, redraw, setText, showText } from "./dom.js";

const MOST_DOTS = 8;

const input = byId("new-word");

function row(name, takes, dialog, { dots = [], spoken = "" } = {}) {
  const label = element("span", { className: "name" }, element("bdi", {}, name), spoken && element("bdi", { className: "quiet" }, `says “${spoken}”`));
  const parts = [label, element("span", { className: "dots" }, ...dots), element("span", { className: "quiet" }, counted(takes, "take"))];
  return element("li", {}, element("button", { onclick: () => update({ dialog }) }, ...parts));
}

function wordRow({ text: word, takes }) {
  const length = Math.min(MOST_DOTS, Math.max(state.preferences.takes, takes.length));
  const dots = Array.from({ length }, (_, index) => element("i", { className: index < takes.length ? "done" : "" }));
  return row(word, takes.length, { id: "word-editor", word }, { dots, spoken: phrases().get(word) });
}

function otherRows({ background, bin }) {
  const names = background.map(nameOfTake);
  const rows = [...new Set(names)].map((name) => row(name, names.filter((other) => other === name).length, { id: "ignored", name }));
  return bin.length ? [...rows, row("Bin", bin.length, { id: "bin" })] : rows;
}

function estimate(prompts) {
  if (prompts.length === 0) return "";
  if (state.camera !== "on") return "Needs the camera";
  return `About ${counted(Math.ceil((prompts.length * state.server.limits.secondsPerTake) / 60), "minute")}`;
}

function drawHistoryButton(id, verb, change) {
  const label = change ? `${verb}: ${change.description}` : verb;
  setText(byId(id).firstElementChild, label);
  Object.assign(byId(id), { title: label, disabled: !change || !canTeach() });
}

function drawList({ words, background, bin, undo: lastChange, redo: lastUndone }) {
  const sorted = () => words.toSorted((one, other) => one.text.localeCompare(other.text));
  redraw(byId("words"), [words, state.preferences.takes, [...phrases()]], () => sorted().map(wordRow));
  redraw(byId("other-takes"), [background, bin], () => otherRows({ background, bin }));
  byId("others").hidden = background.length + bin.length === 0;
  drawHistoryButton("undo", "Undo", lastChange);
  drawHistoryButton("redo-change", "Redo", lastUndone);
}

function drawStart() {
  const begun = contents().words.some(({ takes }) => takes.length);
  const prompts = missingPrompts(contents(), state.preferences.takes);
  const hasWork = prompts.length > 0 || state.newWord.trim() !== "";
  byId("words-intro").hidden = begun;
  byId("rounds").value = state.preferences.takes;
  setText(byId("start"), begun ? "Continue recording" : "Start recording");
  byId("start").classList.toggle("primary", hasWork || !begun);
  byId("start").disabled = !hasWork || !canRecord();
  setText(byId("estimate"), estimate(prompts));
  byId("refresh").disabled = !canRecord();
  setText(byId("refresh-estimate"), estimate(refresherPrompts(contents())));
  byId("refresh-offer").hidden = !(state.refreshOffer && state.server.teaching.inUse && canRecord());
  setText(byId("refresh-text"), state.refreshOffer ?? "");
}

export function drawWords() {
  const { bank, teaching, limits, hasOwnCertificate } = state.server;
  const { report, created } = contents();
  drawList(contents());
  drawStart();
  fillField(input, state.newWord);
  input.maxLength = Math.max(limits.wordCharacters, state.newWord.length);
  setText(byId("kept-where"), teaching.folder ? "in" : "by the server at");
  setText(byId("folder"), teaching.folder ?? bank.name);
  showText(byId("why-here"), teaching.whyHere);
  byId("download").hidden = !report;
  byId("export").hidden = !created;
  byId("certificate").hidden = byId("download-certificate").hidden = !hasOwnCertificate;
  // A store that cannot be read can still be erased.
  byId("erase").hidden = !created && teaching.available;
}

export function drawStarter(dialog) {
  fillField(byId("starter-lines"), dialog ? state.server.starterPhrases.join("\n") : "");
}

export function drawRecording(dialog) {
  // A recording of a whole list is most likely of the words that have no take yet.
  const unrecorded = () => contents().words.filter(({ takes }) => takes.length === 0).map(({ text }) => text);
  fillField(byId("recording-lines"), dialog ? unrecorded().join("\n") : "", dialog);
  byId("choose-recording").disabled = linesOf(byId("recording-lines").value).length === 0;
}

/** Add the word that is typed, if there is one. The result is false if it was refused. */
async function addTyped() {
  const text = state.newWord;
  update({ newWord: "" });
  const added = await addWords(text);
  if (!added && !state.newWord) update({ newWord: text });
  return added;
}

input.oninput = () => update({ newWord: input.value });
input.onpaste = (event) => {
  const text = event.clipboardData.getData("text");
  if (linesOf(text).length < 2) return;
  event.preventDefault();
  addWords(text);
};
byId("add").onsubmit = (event) => {
  event.preventDefault();
  addTyped();
};
for (const id of ["starter", "recording"]) byId(`open-${id}`).onclick = () => update({ dialog: { id } });
byId("add-starter").onclick = async () => (await addWords(byId("starter-lines").value)) && update({ dialog: null });
byId("recording-lines").oninput = () => drawRecording(state.dialog);
onFileChosen(byId("choose-recording"), byId("recording-file"), (file) => teachFromRecording(file, linesOf(byId("recording-lines").value)));
onFileChosen(byId("import"), byId("import-file"), importWords);
byId("rounds").onchange = ({ target }) => remember({ takes: Number(target.value) });
byId("start").onclick = async () => (await addTyped()) && startLesson(missingPrompts(contents(), state.preferences.takes));
byId("refresh").onclick = byId("refresh-now").onclick = () => startLesson(refresherPrompts(contents()), { newSitting: true });
byId("refresh-later").onclick = () => update({ refreshOffer: null });
byId("undo").onclick = () => undo(contents().undo);
byId("redo-change").onclick = () => redo(contents().redo);
byId("erase").onclick = () => update({ dialog: { id: "confirmation", about: "everything" } });
