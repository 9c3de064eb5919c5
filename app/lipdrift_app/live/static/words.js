// The list of the user's words, and starting a lesson for the takes that they lack.

import { camera } from "./camera.js";
import { byId, element, redraw } from "./dom.js";
import { editWord } from "./editor.js";
import { emit, on } from "./events.js";
import { startLesson } from "./lesson.js";
import { link, request } from "./link.js";
import { planPrompts } from "./prompts.js";
import { remember, settings } from "./settings.js";
import { counted } from "./wording.js";

const IDEAS = ["Good morning", "Water, please", "Thank you", "I need help", "Open the window"];
const SECONDS_A_TAKE = 3;
const SECONDS_A_BACKGROUND = 9;
const MOST_DOTS = 8;

const input = byId("new-word");
const rounds = byId("rounds");
let refreshDeclined = false;

const add = (words) => request({ type: "plan", words });

function missingPrompts() {
  const { words, origins } = link.state.teaching;
  const wanted = words.map(({ word, takes }) => [word, rounds.value - takes.length]);
  const backgrounds = words.length ? ["rest", "talk"].filter((kind) => !origins.includes(kind)) : [];
  return planPrompts(wanted, backgrounds);
}

function wordRow({ word, takes }) {
  const count = Math.min(MOST_DOTS, Math.max(rounds.value, takes.length));
  const dots = Array.from({ length: count }, (_, index) => element("i", { className: index < takes.length ? "done" : "" }));
  const button = element(
    "button",
    { onclick: () => editWord(word) },
    element("bdi", {}, word),
    element("span", { className: "dots" }, ...dots),
    element("span", { className: "quiet" }, counted(takes.length, "take")),
  );
  return element("li", {}, button);
}

function estimate(prompts) {
  if (prompts.length === 0) return "";
  if (camera.status !== "on") return "Needs the camera";
  const seconds = prompts.reduce((sum, { word }) => sum + (word ? SECONDS_A_TAKE : SECONDS_A_BACKGROUND), 0);
  return seconds < 50 ? "Under a minute" : `About ${counted(Math.round(seconds / 60), "minute")}`;
}

function draw() {
  if (!link.state) return;
  const { teaching, bank, limits } = link.state;
  const { words } = teaching;
  const begun = words.some(({ takes }) => takes.length);
  const ideas = begun ? [] : IDEAS.filter((idea) => !words.some(({ word }) => word === idea));
  const prompts = missingPrompts();
  const sorted = words.toSorted((one, other) => one.word.localeCompare(other.word));
  redraw(byId("words"), [words, rounds.value], () => sorted.map(wordRow));
  redraw(byId("ideas"), ideas, () => ideas.map((idea) => element("button", { className: "small", onclick: () => add([idea]) }, idea)));
  input.maxLength = limits.wordCharacters;
  byId("ideas").hidden = ideas.length === 0;
  byId("words-intro").hidden = begun;
  byId("start").textContent = begun ? "Continue recording" : "Start recording";
  byId("start").classList.toggle("primary", prompts.length > 0 || !begun);
  byId("start").disabled = prompts.length === 0 || camera.status !== "on";
  byId("estimate").textContent = estimate(prompts);
  byId("refresh").disabled = camera.status !== "on";
  byId("refresh-offer").hidden = refreshDeclined || !teaching.refresh || bank.source !== "personal" || camera.status !== "on";
  byId("folder").textContent = teaching.folder;
  byId("download").hidden = !teaching.report;
  byId("erase").hidden = !(words.length || teaching.origins.length || teaching.spoken.length || teaching.undo);
}

function refresh() {
  const taught = link.state.teaching.words.filter(({ takes }) => takes.length);
  startLesson(planPrompts(taught.map(({ word }) => [word, 1]), ["rest"]), { newSitting: true });
}

byId("add").onsubmit = (event) => {
  event.preventDefault();
  if (input.value.trim() && add([input.value])) input.value = "";
};
input.onpaste = (event) => {
  const lines = event.clipboardData.getData("text").split("\n").filter((line) => line.trim());
  if (lines.length > 1 && add(lines)) event.preventDefault();
};
byId("start").onclick = () => startLesson(missingPrompts());
byId("refresh").onclick = byId("refresh-now").onclick = refresh;
byId("refresh-later").onclick = () => {
  refreshDeclined = true;
  draw();
};
byId("erase").onclick = () => byId("erasing").showModal();
byId("erase-now").onclick = () => request({ type: "erase" }) && emit("erased");
rounds.value = settings.takes;
rounds.onchange = () => {
  remember({ takes: Number(rounds.value) });
  draw();
};
on("state", draw);
on("camera", draw);
