// A lesson: one prompt after another, each answered by a take that the server finds and keeps.

import { byId, showLargeWord } from "./dom.js";
import { emit, on } from "./events.js";
import { request, send } from "./link.js";
import { Replay } from "./lips.js";
import { toast } from "./toast.js";
import { sentence } from "./wording.js";

const READING_MS = 2500;
const BACKGROUNDS = {
  rest: { name: "Rest", lead: "So that it knows silence", heading: "Just rest", note: "Relax and look at the screen for a few seconds." },
  talk: { name: "Other talk", lead: "So that it knows what to ignore", heading: "Say anything else", note: "Mouth what you did today, avoiding your words." },
};

const card = byId("lesson");
let lesson = null;
let replay = null;
let readingTimer;

/** The request that records the present prompt, or null when nothing should be recorded. */
export function lessonRequest() {
  if (!lesson || lesson.paused || lesson.reading) return null;
  const { word, background } = lesson.prompts[0];
  return { type: "record", word, background };
}

export function startLesson(prompts, { newSitting = false } = {}) {
  if (newSitting) send({ type: "new_sitting" });
  lesson = { prompts, total: prompts.length, last: null, paused: false, reading: false };
  byId("overview").hidden = byId("last-take").hidden = true;
  card.hidden = false;
  location.hash = "#/teach";
  emit("route");
  card.focus({ preventScroll: true });
  scrollTo(0, 0);
  ask();
}

function endLesson() {
  lesson = null;
  clearTimeout(readingTimer);
  card.hidden = true;
  byId("overview").hidden = false;
  emit("intent");
}

function note(text, trouble = false) {
  byId("prompt-note").textContent = text;
  byId("prompt-note").classList.toggle("trouble", trouble);
}

function ask() {
  if (lesson.prompts.length === 0) {
    endLesson();
    request({ type: "train" });
    emit("taught");
    return;
  }
  const { word, background, stage } = lesson.prompts[0];
  const wording = BACKGROUNDS[background] ?? { lead: "Mouth this, as you will when you use it", heading: word, note: "Then rest your lips." };
  const done = lesson.total - lesson.prompts.length;
  byId("round").textContent = stage;
  byId("count").textContent = `${done + 1} of ${lesson.total}`;
  Object.assign(byId("progress"), { max: lesson.total, value: done });
  byId("prompt-lead").textContent = lesson.paused ? "Paused. Next:" : wording.lead;
  byId("lesson-pause").textContent = lesson.paused ? "Go on" : "Pause";
  showLargeWord(byId("prompt"), wording.heading);
  note(lesson.paused ? "" : wording.note);

  // Rest and talk are recorded by the clock, so leave time to read what is wanted first.
  clearTimeout(readingTimer);
  lesson.reading = Boolean(background);
  if (background) {
    readingTimer = setTimeout(() => {
      lesson.reading = false;
      emit("intent");
    }, READING_MS);
  }
  emit("intent");
}

on("take", ({ path, trace }) => {
  if (!lesson) return;
  const prompt = lesson.prompts.shift();
  lesson.last = { prompt, path };
  byId("last-take").hidden = false;
  byId("last-word").textContent = prompt.word ?? BACKGROUNDS[prompt.background].name;
  replay?.stop();
  replay = new Replay(byId("replay").firstElementChild, trace);
  replay.play();
  ask();
});
on("retake", ({ text }) => note(`${sentence(text)} Once more, please.`, true));
on("unsaved", ({ text }) => {
  toast(`That take was not saved: ${text}.`);
  if (!lesson) return;
  lesson.paused = true;
  ask();
});
on("sight", ({ recording }) => card.classList.toggle("recording", Boolean(recording)));

byId("replay").onclick = () => replay.play();
byId("redo").onclick = () => {
  if (!request({ type: "discard", path: lesson.last.path })) return;
  lesson.prompts.unshift(lesson.last.prompt);
  byId("last-take").hidden = true;
  card.focus({ preventScroll: true });
  ask();
};
byId("lesson-pause").onclick = () => {
  lesson.paused = !lesson.paused;
  ask();
};
byId("lesson-skip").onclick = () => {
  lesson.prompts.shift();
  ask();
};
byId("lesson-stop").onclick = () => {
  endLesson();
  byId("start").focus();
};
