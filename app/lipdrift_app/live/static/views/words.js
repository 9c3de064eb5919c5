// The list of the user's words, its history, and starting a lesson for the takes that they lack.

import { startLesson } from "../lesson.js";
import { ask } from "../link.js";
import { missingPrompts, refresherPrompts } from "../prompts.js";
import { remember, state, update } from "../state.js";
import { canRecord } from "../status.js";
import { redo, undo } from "../teaching.js";
import { counted, nameOfTake } from "../wording.js";
import { byId, element, redraw, setText, showText } from "./dom.js";

const IDEAS = ["Good morning", "Water, please", "Thank you", "I need help", "Open the window"];
const SECONDS_A_TAKE = 3;
const SECONDS_A_BACKGROUND = 9;
const MOST_DOTS = 8;

const input = byId("new-word");

const add = (words) => ask({ type: "plan", words });

function row(name, takes, dialog, dots = []) {
  const parts = [element("bdi", {}, name), element("span", { className: "dots" }, ...dots), element("span", { className: "quiet" }, counted(takes, "take"))];
  return element("li", {}, element("button", { onclick: () => update({ dialog }) }, ...parts));
}

function wordRow({ word, takes }) {
  const length = Math.min(MOST_DOTS, Math.max(state.settings.takes, takes.length));
  const dots = Array.from({ length }, (_, index) => element("i", { className: index < takes.length ? "done" : "" }));
  return row(word, takes.length, { id: "word-editor", word }, dots);
}

function otherRows({ background, bin }) {
  const names = background.map(nameOfTake);
  const rows = [...new Set(names)].map((name) => row(name, names.filter((other) => other === name).length, { id: "ignored", name }));
  return bin.length ? [...rows, row("Bin", bin.length, { id: "bin" })] : rows;
}

function estimate(prompts) {
  if (prompts.length === 0) return "";
  if (state.camera !== "on") return "Needs the camera";
  const seconds = prompts.reduce((sum, { word }) => sum + (word ? SECONDS_A_TAKE : SECONDS_A_BACKGROUND), 0);
  return seconds < 50 ? "Under a minute" : `About ${counted(Math.round(seconds / 60), "minute")}`;
}

function drawList({ words, background, bin, history }) {
  const sorted = () => words.toSorted((one, other) => one.word.localeCompare(other.word));
  redraw(byId("words"), [words, state.settings.takes], () => sorted().map(wordRow));
  redraw(byId("other-takes"), [background, bin], () => otherRows({ background, bin }));
  byId("others").hidden = background.length + bin.length === 0;
  byId("history").hidden = !(history.undo || history.redo);
  showText(byId("undo"), history.undo && `Undo ${history.undo.name}`);
  showText(byId("redo-change"), history.redo && `Redo ${history.redo.name}`);
}

function drawStart(teaching) {
  const { words, refresh, inUse } = teaching;
  const begun = words.some(({ takes }) => takes.length);
  const ideas = begun ? [] : IDEAS.filter((idea) => !words.some(({ word }) => word === idea));
  const prompts = missingPrompts(teaching, state.settings.takes);
  redraw(byId("ideas"), ideas, () => ideas.map((idea) => element("button", { className: "small", onclick: () => add([idea]) }, idea)));
  byId("ideas").hidden = ideas.length === 0;
  byId("words-intro").hidden = begun;
  byId("rounds").value = state.settings.takes;
  setText(byId("start"), begun ? "Continue recording" : "Start recording");
  byId("start").classList.toggle("primary", prompts.length > 0 || !begun);
  byId("start").disabled = prompts.length === 0 || !canRecord();
  setText(byId("estimate"), estimate(prompts));
  byId("refresh").disabled = !canRecord();
  byId("refresh-offer").hidden = state.refreshDeclined || state.lesson !== null || !(refresh && inUse && canRecord());
}

export function drawWords() {
  const { teaching, limits } = state.server;
  drawList(teaching);
  drawStart(teaching);
  input.maxLength = limits.wordCharacters;
  setText(byId("kept-where"), teaching.folder ? "in" : "by the server at");
  setText(byId("folder"), teaching.folder ?? teaching.server);
  showText(byId("why-here"), teaching.whyHere);
  byId("download").hidden = !teaching.report;
  // A store that cannot be read can still be erased.
  byId("erase").hidden = !teaching.identity && teaching.available;
}

byId("add").onsubmit = async (event) => {
  event.preventDefault();
  const text = input.value;
  if (!text.trim()) return;
  input.value = "";
  if (!(await add([text])) && !input.value) input.value = text;
};
input.onpaste = (event) => {
  const lines = event.clipboardData.getData("text").split("\n").filter((line) => line.trim());
  if (lines.length < 2) return;
  event.preventDefault();
  add(lines);
};
byId("rounds").onchange = ({ target }) => remember({ takes: Number(target.value) });
byId("start").onclick = () => startLesson(missingPrompts(state.server.teaching, state.settings.takes));
byId("refresh").onclick = byId("refresh-now").onclick = () => startLesson(refresherPrompts(state.server.teaching), { newSitting: true });
byId("refresh-later").onclick = () => update({ refreshDeclined: true });
byId("undo").onclick = () => undo(state.server.teaching.history.undo);
byId("redo-change").onclick = () => redo(state.server.teaching.history.redo);
byId("erase").onclick = () => update({ dialog: { id: "confirmation", about: "everything" } });
