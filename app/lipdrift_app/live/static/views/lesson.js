// The lesson's card: the prompt, and the take that was last kept.

import { retakeLast, rewordLast, skipPrompt, stopLesson, togglePause } from "../lesson.js";
import { state } from "../state.js";
import { canRecord, canTeach, phraseFor, textOfWord } from "../status.js";
import { nameOfTake, sentence } from "../wording.js";
import { byId, fillField, isOutdated, setText, showLargeWord, showText } from "./dom.js";
import { Replay } from "./lips.js";

const BACKGROUNDS = {
  rest: { lead: "So that it knows silence", heading: "Just rest", note: "Relax and look at the screen for a few seconds." },
  talk: { lead: "So that it knows what to ignore", heading: "Say anything else", note: "Mouth what you did today, avoiding your words." },
};
const NO_PROMPT = { lead: "", heading: "", note: "" };

const picture = byId("replay").firstElementChild;
let replay = null;

function wording() {
  if (!state.lesson || state.lesson.advice) return NO_PROMPT;
  const { prompts, paused, reloaded, trouble } = state.lesson;
  const [{ wordId, background }] = prompts;
  const { lead, heading, note } = BACKGROUNDS[background] ?? { lead: "Mouth this, as you will when you use it", heading: textOfWord(wordId) ?? "", note: "Then rest your lips." };
  if (paused) return { lead: "Paused. Next:", heading, note: trouble ?? (reloaded ? "The lesson is where you left it." : "") };
  if (!canRecord()) return { lead: `Waiting for the ${canTeach() ? "camera" : "server"}. Next:`, heading, note: "" };
  return { lead, heading, note: trouble ?? note };
}

function drawLastTake(last) {
  byId("last-take").hidden = !last;
  byId("redo").disabled = !canTeach();
  setText(byId("last-word"), last ? nameOfTake({ word: textOfWord(last.prompt.wordId), origin: last.prompt.background }) : "");
  if (!isOutdated(picture, last)) return;
  replay?.stop();
  picture.replaceChildren();
  replay = last && new Replay(picture, last.trace);
  replay?.play();
}

/** The offer to reword a phrase that is too short or looks like another. It replaces the prompt. */
function drawAdvice(advice, last) {
  const word = (advice && textOfWord(last.prompt.wordId)) || "";
  byId("advice").hidden = !advice;
  for (const id of ["asking", "mark", "lesson-buttons"]) byId(id).hidden = Boolean(advice);
  setText(byId("advice-text"), advice ? sentence(advice) : "");
  fillField(byId("reworded"), word, last);
  fillField(byId("reworded-spoken"), word && phraseFor(word), last);
  byId("reworded").maxLength = state.server.limits.wordCharacters;
  byId("reworded-spoken").maxLength = state.server.limits.spokenCharacters;
  byId("reword").disabled = !canTeach();
}

export function drawLesson() {
  const { lesson, moving, held } = state;
  const { prompts = [], total = 0, paused, trouble, last, advice } = lesson ?? {};
  const { lead, heading, note } = wording();
  byId("lesson").hidden = !lesson;
  byId("overview").hidden = Boolean(lesson);
  byId("lesson").classList.toggle("recording", moving || held);
  setText(byId("round"), (advice ? last.prompt : prompts[0])?.stage ?? "");
  setText(byId("count"), lesson ? `${total - prompts.length + (advice ? 0 : 1)} of ${total}` : "");
  Object.assign(byId("progress"), { max: total || 1, value: total - prompts.length });
  setText(byId("prompt-lead"), lead);
  showLargeWord(byId("prompt"), heading);
  showText(byId("pose"), prompts[0]?.pose);
  setText(byId("prompt-note"), note);
  byId("prompt-note").classList.toggle("trouble", Boolean(trouble));
  setText(byId("lesson-pause"), paused ? "Go on" : "Pause");
  byId("lesson-pause").classList.toggle("primary", Boolean(paused));
  drawLastTake(last);
  drawAdvice(advice, last);
}

byId("replay").onclick = () => replay.play();
byId("redo").onclick = retakeLast;
byId("advice").onsubmit = (event) => {
  event.preventDefault();
  rewordLast(byId("reworded").value, byId("reworded-spoken").value);
};
byId("lesson-pause").onclick = byId("keep-word").onclick = togglePause;
byId("lesson-skip").onclick = skipPrompt;
byId("lesson-stop").onclick = () => stopLesson();
