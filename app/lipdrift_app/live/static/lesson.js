// A lesson: one prompt after another, each answered by a take that the server finds and keeps.
//
// `state.lesson` holds the `prompts` that remain and their first `total`; the `turn`, which rises
// whenever a prompt is asked; whether it is `paused`, `ready` to record, and the start of a
// `newSitting`; the `trouble` with the last attempt; whether it `hasTakes`, and the `last` of them.
// After a word's first take it may hold `advice` to reword it, and it is paused meanwhile.

import { ask, on } from "./link.js";
import { state, update, watch } from "./state.js";
import { canTeach, contents, textOfWord } from "./status.js";
import { sentence } from "./wording.js";

/** Rest and talk are recorded by the clock, so there is first this long to read what is wanted. */
const READING_MS = 2500;

let readingTimer;

/** Change the lesson and ask its first prompt. When nothing is left to do, it ends. */
function proceed(changes) {
  const lesson = { ...state.lesson, trouble: null, ...changes };
  if (lesson.prompts.length || lesson.advice) {
    update({ lesson: { ...lesson, turn: lesson.turn + 1, ready: !lesson.prompts[0]?.background } });
  } else {
    stopLesson(lesson);
  }
}

export function startLesson(prompts, { newSitting = false } = {}) {
  location.hash = "#/teach";
  update({ view: "teach", dialog: null, refreshOffer: null });
  proceed({ prompts, total: prompts.length, turn: 0, paused: false, newSitting, last: null, advice: null });
}

/** End the lesson, and learn what it has recorded. */
export function stopLesson({ hasTakes } = state.lesson) {
  update({ lesson: null });
  if (hasTakes && canTeach()) ask({ type: "train" });
}

export const togglePause = () => proceed({ paused: !state.lesson.paused, reloaded: false, advice: null });

export const skipPrompt = () => proceed({ prompts: state.lesson.prompts.slice(1) });

export const repeatPrompt = (reason) => proceed({ trouble: `${reason} Once more, please.` });

/** Ask for the last take again, in place of any advice about it. */
function askAgain() {
  const { last, prompts } = state.lesson;
  proceed({ prompts: [last.prompt, ...prompts], newSitting: last.newSitting, last: null, advice: null, paused: false });
}

/** Throw the last take away, and ask for it again. */
export async function retakeLast() {
  const { last } = state.lesson;
  const removed = await ask({ type: "remove_take", take: last.take });
  if (removed && state.lesson?.last === last) askAgain();
}

/** Replace the last take's word by `text`, which says `spoken` aloud, and ask for it. */
export async function rewordLast(text, spoken) {
  const { last } = state.lesson;
  const reworded = await ask({ type: "reword", word: textOfWord(last.prompt.wordId), text, spoken });
  if (reworded && state.lesson?.last === last) askAgain();
}

on("take", ({ take, trace, word, origin, advice }) => {
  const [prompt, ...prompts] = state.lesson?.prompts ?? [];
  // A take may be saved after its prompt was skipped.
  if (!prompt || (textOfWord(prompt.wordId) !== word && prompt.background !== origin)) return;
  const { newSitting, paused, trouble } = state.lesson;
  const last = { prompt, take, trace, newSitting };
  proceed({ prompts, newSitting: false, hasTakes: true, last, advice, paused: paused || Boolean(advice), trouble: paused ? trouble : null });
});
on("retake", ({ text }) => state.lesson && repeatPrompt(sentence(text)));
on("unsaved", ({ text }) => state.lesson && proceed({ paused: true, trouble: `That take was not saved: ${text}.` }));

// A lesson that a reload has interrupted waits until it is told to go on.
if (state.lesson) update({ lesson: { ...state.lesson, paused: true, reloaded: true } });

watch(
  () => [state.lesson?.turn, state.lesson?.paused],
  () => {
    clearTimeout(readingTimer);
    if (!state.lesson || state.lesson.ready || state.lesson.paused) return;
    readingTimer = setTimeout(() => update({ lesson: { ...state.lesson, ready: true } }), READING_MS);
  },
);

// Somebody who calls is no longer answering prompts, and what they mouth next must not be learned.
watch(
  () => [state.calls.at(-1)?.id],
  (call) => {
    if (call === undefined || !state.lesson || state.lesson.paused) return;
    proceed({ paused: true, trouble: "A call was heard. If it was kept as a take, press Redo." });
  },
);

// A word that another page has deleted is no longer asked for.
watch(
  () => [canTeach() && contents()],
  (isKnown) => {
    if (!isKnown || !state.lesson) return;
    const { prompts, total } = state.lesson;
    const kept = prompts.filter(({ wordId, background }) => background || textOfWord(wordId));
    if (kept.length < prompts.length) proceed({ prompts: kept, total: total - prompts.length + kept.length });
  },
);
