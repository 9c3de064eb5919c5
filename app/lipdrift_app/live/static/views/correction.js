// The dialog that asks what was really said, about the card's `result` or a diary's `entry`.

import { choose, correct, learnFrom } from "../results.js";
import { state, update } from "../state.js";
import { bankWords, canTeach, contents, whyNotLearnable } from "../status.js";
import { byId, isOutdated, redraw, setText, wordButton } from "./dom.js";
import { fetchReplay } from "./lips.js";

const picture = byId("attempt").firstElementChild;

const ownWords = () => contents().words.map(({ text }) => text);

/** The words to choose from, the likeliest first. */
function choices({ result, entry }, isLearnable) {
  const likely = entry ? [entry.word] : result.alternatives.map(({ word }) => word);
  // A word that was renamed or deleted since the result came must not return through a correction.
  const known = isLearnable ? ownWords() : bankWords();
  return [...new Set([...likely, ...known])].filter((word) => known.includes(word) && word !== result?.word);
}

function settle(word) {
  const { result, entry } = state.dialog;
  if (result) return (whyNotLearnable(result) ? choose : correct)(result, word);
  update({ dialog: { id: "diary" } });
  learnFrom({ entry: entry.id }, word);
}

async function drawAttempt(entry) {
  byId("attempt").hidden = !entry;
  if (!isOutdated(picture, entry)) return;
  picture.replaceChildren();
  const replay = entry && (await fetchReplay(picture, { entry: entry.id }));
  byId("attempt").onclick = () => replay?.play();
  replay?.play();
}

export function drawCorrection(dialog) {
  const why = dialog?.result ? whyNotLearnable(dialog.result) : null;
  const isRefused = !why && !canTeach();
  const words = dialog ? choices(dialog, !why) : [];
  const effect = why ? `${why} Choosing here mends only the transcript.` : "It keeps that take and learns from it. You can undo this.";
  setText(byId("correction-title"), dialog?.entry ? "What was being said?" : "What did you say?");
  setText(byId("correction-about"), isRefused ? "It cannot be corrected until lipdrift answers again. This dialog can wait." : effect);
  redraw(byId("correction-words"), words, () => words.map((word) => wordButton(word, () => settle(word))));
  for (const button of [...byId("correction-words").children, byId("no-word")]) button.disabled = isRefused;
  byId("no-word").hidden = Boolean(why);
  byId("teach-instead").hidden = !why || state.server.teaching.inUse;
  drawAttempt(dialog?.entry);
}

byId("no-word").onclick = () => settle(null);
byId("teach-instead").onclick = () => update({ dialog: null });
