// What becomes of a result: the card, the transcript, the voice, and the user's corrections.
//
// A result is the server's message, with the `time` at which it came, the `file` if it is from a
// video, and `amended` once the user has "chosen" or "corrected" its word.

import { say } from "./devices/voice.js";
import { ask, on, send } from "./link.js";
import { state, update, watch } from "./state.js";
import { bankWords, intent, isAsleep, wakePhrase } from "./status.js";
import { undo } from "./teaching.js";
import { toast } from "./toast.js";

const MOST_LINES = 500;
const MOST_ACTION_REPORTS = 3;
/** Lips that move within this many seconds of a word are still closing, or ending its sentence. */
const CLOSING = 0.5;
/** A no-match whose best word is less likely than this was hardly an attempt at one. */
const NEAR_MISS = 0.2;
/** The seconds that it takes to read a word on the card and reach for its buttons. */
const READING = 4;

/** Whether a no-match is only what followed the word on the card, and so should not replace it. */
function trailsAWord({ word, confidence, start, file, amended }) {
  const shown = state.card?.result;
  if (word !== null || amended || !shown?.word || shown.file !== file || state.talk === "released") return false;
  const pause = start - shown.end;
  return pause < CLOSING || (confidence < NEAR_MISS && (file !== undefined || pause < READING));
}

/** A sleeping stream reports whatever is nearest to its wake phrase, however far that is. */
const isTalkWhileAsleep = ({ word, confidence }) => word === null && confidence < NEAR_MISS && isAsleep() && state.talk !== "released";

export function hear(heard) {
  if (!heard.final) return update({ leading: heard.alternatives });
  if (trailsAWord(heard) || isTalkWhileAsleep(heard)) return update({ leading: null });
  const result = { ...heard, time: Date.now() };
  // A run of no-matches takes up one line.
  const earlier = state.transcript.slice(result.word === null && state.transcript[0]?.word === null ? 1 : 0);
  // Only the card's result can be corrected, so the lines need not keep their measurements.
  const transcript = [{ ...result, take: null }, ...earlier].slice(0, MOST_LINES);
  update({ card: { result }, transcript, leading: null, talk: state.talk === "held" ? "held" : "up" });
  if (result.word !== null) say(result.word);
}

/** Give a result another word, wherever it appears. */
function amend({ id }, { word, amended }) {
  const change = (result) => (result.id === id ? { ...result, word, amended } : result);
  const { card, clip, transcript } = state;
  update({
    transcript: transcript.map(change),
    card: card?.result ? { result: change(card.result) } : card,
    clip: clip && { ...clip, results: clip.results.map(change) },
  });
}

/** Let the actions file have a result that the server has not acted on by itself. */
export const act = ({ id }, word = null) => send({ type: "act", id, word, wake: wakePhrase() });

/** Take `word` for what was said, without learning from it or acting on it. */
export function choose(result, word) {
  update({ dialog: null });
  amend(result, { word, amended: "chosen" });
  say(word);
}

/** Teach it that a result was really `word`, or with null that it was no word at all. */
export async function correct(result, word) {
  update({ dialog: null });
  amend(result, { word, amended: "corrected" });
  toast("Learning from that take…");
  const reply = await ask({ type: "correct", id: result.id, take: result.take, word });
  if (!reply) return amend(result, result);
  const run = async () => (await undo(reply.change)) && amend(result, result);
  const learned = word === null ? "Learned to ignore that." : `Learned “${word}” from that take.`;
  toast(reply.failure ? `The take is kept, but was not learned: ${reply.failure}.` : learned, { label: "Undo", run });
}

// A result that was on its way when listening stopped belongs to nothing that is on show.
on("result", (result) => intent().type === "listen" && hear(result));
on("action", (report) => {
  update({ actionReports: [{ ...report, time: Date.now() }, ...state.actionReports].slice(0, MOST_ACTION_REPORTS) });
});

watch(
  () => [JSON.stringify(bankWords())],
  () => state.card?.result && bankWords().length && update({ card: null }),
);
