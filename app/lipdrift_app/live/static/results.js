// What becomes of a result: the card, the transcript, the voice, and the user's corrections.
//
// A result is the server's message, which says whether the key was `pressed` for it. The page adds
// the `time` at which it came, the `file` if it is from a video, and `amended` once the user has
// "chosen" or "corrected" its word. Only a result with a `word` is spoken, and a question has none.

import { undo } from "./changes.js";
import { ask, on, send } from "./link.js";
import { amendPart, deliver } from "./message.js";
import { state, update, watch } from "./state.js";
import { bankWords, intent, isAsleep, isHandsFree } from "./status.js";
import { toast, toastWhileWorking } from "./toast.js";
import { sentence } from "./wording.js";

const MOST_LINES = 500;
/** The seconds that it takes to read the card and reach for its buttons. */
const READING = 4;

/** Whether a refusal leaves the card alone, since it would hide a word or question too soon. */
function keepsTheCard({ outcome, start, file, amended, pressed }) {
  const shown = state.card?.result;
  if (outcome !== "refuse" || amended || !shown || shown.file !== file || pressed) return false;
  return (shown.word !== null || shown.outcome === "ask") && (file !== undefined || start - shown.end < READING);
}

export function hear(heard) {
  if (!heard.final) return update({ leading: heard.alternatives });
  const result = { ...heard, time: Date.now() };
  // A run of refusals takes up one line.
  const isRefusal = (line) => line?.word === null && line.outcome === "refuse";
  const earlier = state.transcript.slice(isRefusal(result) && isRefusal(state.transcript[0]) ? 1 : 0);
  // Only the card's result can be corrected, so the lines need not keep their measurements.
  const transcript = [{ ...result, take: null }, ...earlier].slice(0, MOST_LINES);
  const card = keepsTheCard(result) ? state.card : { result };
  update({ card, transcript, leading: null });
  if (result.word !== null) deliver(result);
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
  amendPart({ id, word });
}

/** Stop whatever a result has yet to do, such as a command that waits to be confirmed. */
export const cancelActions = (id) => send({ type: "cancel", id });

/** Take `word` for what was said, without learning from it or acting on it. */
export function choose(result, word) {
  update({ dialog: null });
  amend(result, { word, amended: "chosen" });
  deliver({ id: result.id, word });
}

/**
 * Keep a take under `word`, or with null as no word at all, and say whether the new bank hears it.
 * `source` names the take: a result's `take`, or a diary's `entry`. `onKept` and
 * `onUndone` are called when the store has done either.
 */
export async function learnFrom(source, word, { onKept, onUndone } = {}) {
  toastWhileWorking("Learning from that take…");
  const kept = await ask({ type: "correct", ...source, word });
  if (!kept) return;
  onKept?.();
  const review = await ask({ type: "review", take: kept.change.takes[0] });
  if (!review) return;
  const run = async () => (await undo(kept.change)) && onUndone?.();
  const learned = word === null ? "Learned to ignore that." : `Learned “${word}” from that take.`;
  const verdict = review.advice ? `The take is kept. ${sentence(review.advice)}` : learned;
  toast(review.failure ? `The take is kept, but was not learned: ${review.failure}.` : verdict, { label: "Undo", run });
}

/** Teach it that a result was really `word`, or with null that it was no word at all. */
export function correct(result, word) {
  update({ dialog: null });
  learnFrom({ take: result.take }, word, {
    onKept: () => amend(result, { word, amended: "corrected" }),
    onUndone: () => amend(result, result),
  });
}

on("result", (result) => {
  // Ignore a result that was still on its way when listening stopped.
  if (intent().type !== "listen") return;
  // While it waits for the wake phrase or a call, show no refusals: the person is not addressing it.
  const isAddressed = result.pressed || (isHandsFree() && !isAsleep());
  if (isAddressed || (result.final && result.outcome !== "refuse")) hear(result);
});
on("refresh_offer", ({ text }) => update({ refreshOffer: text }));

watch(
  () => [JSON.stringify(bankWords())],
  () => state.card?.result && bankWords().length && update({ card: null }),
);
