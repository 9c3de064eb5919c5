// The lesson's card: the prompt, and the take that was last kept.

import { retakeLast, skipPrompt, stopLesson, togglePause } from "../lesson.js";
import { state } from "../state.js";
import { canRecord, canTeach } from "../status.js";
import { nameOfTake } from "../wording.js";
import { byId, isOutdated, setText, showLargeWord, showText } from "./dom.js";
import { Replay } from "./lips.js";

const BACKGROUNDS = {
  rest: { lead: "So that it knows silence", heading: "Just rest", note: "Relax and look at the screen for a few seconds." },
  talk: { lead: "So that it knows what to ignore", heading: "Say anything else", note: "Mouth what you did today, avoiding your words." },
};
const NO_PROMPT = { lead: "", heading: "", note: "" };

const picture = byId("replay").firstElementChild;
let replay = null;

function wording() {
  if (!state.lesson) return NO_PROMPT;
  const { prompts, paused, reloaded, trouble } = state.lesson;
  const [{ word, background }] = prompts;
  const { lead, heading, note } = BACKGROUNDS[background] ?? { lead: "Mouth this, as you will when you use it", heading: word, note: "Then rest your lips." };
  if (paused) return { lead: "Paused. Next:", heading, note: trouble ?? (reloaded ? "The lesson is where you left it." : "") };
  if (!canRecord()) return { lead: `Waiting for the ${canTeach() ? "camera" : "server"}. Next:`, heading, note: "" };
  return { lead, heading, note: trouble ?? note };
}

function drawLastTake(last) {
  byId("last-take").hidden = !last;
  setText(byId("last-word"), last ? nameOfTake({ word: last.prompt.word, origin: last.prompt.background }) : "");
  if (!isOutdated(picture, last)) return;
  replay?.stop();
  picture.replaceChildren();
  replay = last && new Replay(picture, last.trace);
  replay?.play();
}

export function drawLesson() {
  const { lesson, moving, talk } = state;
  const { prompts = [], total = 0, paused, trouble, last } = lesson ?? {};
  const { lead, heading, note } = wording();
  byId("lesson").hidden = !lesson;
  byId("overview").hidden = Boolean(lesson);
  byId("lesson").classList.toggle("recording", moving || talk === "held");
  setText(byId("round"), prompts[0]?.stage ?? "");
  setText(byId("count"), lesson ? `${total - prompts.length + 1} of ${total}` : "");
  Object.assign(byId("progress"), { max: total || 1, value: total - prompts.length });
  setText(byId("prompt-lead"), lead);
  showLargeWord(byId("prompt"), heading);
  showText(byId("pose"), prompts[0]?.pose);
  setText(byId("prompt-note"), note);
  byId("prompt-note").classList.toggle("trouble", Boolean(trouble));
  setText(byId("lesson-pause"), paused ? "Go on" : "Pause");
  byId("lesson-pause").classList.toggle("primary", Boolean(paused));
  drawLastTake(last);
}

byId("replay").onclick = () => replay.play();
byId("redo").onclick = retakeLast;
byId("lesson-pause").onclick = togglePause;
byId("lesson-skip").onclick = skipPrompt;
byId("lesson-stop").onclick = () => stopLesson();
