// A video file in place of the camera. The server reads it whole, and the page then plays it back
// with each result at its time.
//
// `state.clip` holds the `file`, its `phase` ("reading", "waiting" for the server, or "read"), the
// `trace` of its lips, its `results`, the `hint` if it reads badly, the `settings` that it was
// read with, how many `plays` it has had, and the time up to which it has `acted`.

import { send } from "./link.js";
import { hear } from "./results.js";
import { state, update, watch } from "./state.js";
import { callWords, canRead, readingOptions, wakePhrase } from "./status.js";
import { toast } from "./toast.js";
import { upload, whyRefused, whyTooLarge } from "./uploads.js";
import { sentence } from "./wording.js";

const UNAVAILABLE = 503;
/** A request that fails because lipdrift has stopped is followed this soon by the loss of the link. */
const NOTICE_MS = 1500;

let underWay = new AbortController();

const change = (changes) => update({ clip: { ...state.clip, ...changes } });

const presentSettings = () => JSON.stringify([state.server.bank.fingerprint, readingOptions(), wakePhrase(), callWords()]);

/** End the reading or the playing that is under way, and give the signal that will end the next. */
function interrupt() {
  underWay.abort();
  underWay = new AbortController();
  return underWay.signal;
}

export function openClip(file) {
  location.hash = "#/listen";
  interrupt();
  update({ view: "listen", dialog: null, card: null, clip: { file, phase: "waiting", results: [], plays: 0, acted: 0 } });
  playAgain();
}

export const closeClip = () => update({ clip: null, leading: null });

export function refuseClip(cause) {
  closeClip();
  update({ card: { heading: "That could not be read", note: cause } });
}

/** Play it, after reading it again if the bank or the settings are no longer the same. */
export function playAgain() {
  if (state.clip.trace && state.clip.settings === presentSettings()) play();
  else if (canRead()) read();
  else wait();
}

function wait() {
  interrupt();
  change({ phase: "waiting" });
}

async function read() {
  const { file } = state.clip;
  if (whyTooLarge(file)) return refuseClip(whyTooLarge(file));
  const { threshold, connected } = readingOptions();
  const signal = interrupt();
  const settings = presentSettings();
  update({ card: null, leading: null });
  change({ phase: "reading" });
  const answer = await upload("video", { name: file.name, connected, ...(threshold !== null && { threshold }) }, file, signal);
  if (!answer || answer.status === UNAVAILABLE) await new Promise((resolve) => setTimeout(resolve, NOTICE_MS));
  if (signal.aborted) return;
  if (answer?.status === UNAVAILABLE) return read();
  if (!answer?.ok) return refuseClip(whyRefused(answer, file));
  const { trace, results, hint } = JSON.parse(answer.text);
  change({ trace, hint, settings, results: withAmendments(results) });
  play();
}

/** What the user has said of a stretch of the video outranks a new reading of it. */
function withAmendments(results) {
  const amended = state.clip.results.filter((result) => result.amended);
  const isFree = ({ start, end }) => !amended.some((other) => other.start < (start + end) / 2 && (start + end) / 2 < other.end);
  return [...results.filter(isFree), ...amended].sort((one, other) => one.end - other.end);
}

function play() {
  const signal = interrupt();
  const at = (seconds, run) => setTimeout(() => signal.aborted || run(), 1000 * seconds);
  const { file, trace, results, hint, plays } = state.clip;
  update({ card: null, leading: null, transcript: state.transcript.filter((line) => line.file !== file) });
  change({ phase: "read", plays: plays + 1 });
  for (const result of results) at(result.end, () => show({ ...result, file, hint }));
  at(Math.max(trace.times.at(-1), results.at(-1)?.end ?? 0), () => update({ leading: null }));
  if (results.some(({ final }) => final)) return;
  const gated = wakePhrase() && `Words count only after “${wakePhrase()}”, which was not heard.`;
  update({ card: { heading: "No word was found", note: hint ? sentence(hint) : gated || "Nothing in it looks like one of the words." } });
}

/** Each stretch of the video acts once, however often it is played. */
function show(result) {
  if (result.final && (result.start + result.end) / 2 > state.clip.acted) {
    send({ type: "played", id: result.id });
    change({ acted: result.end });
  }
  hear(result);
}

watch(
  () => [state.clip === null],
  (isClosed) => isClosed && interrupt(),
);
watch(
  () => [canRead()],
  (readable) => state.clip && state.clip.phase !== "read" && (readable ? read() : wait()),
);
watch(
  () => [state.view],
  (view) => view === "teach" && closeClip(),
);

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  update({ dragging: true });
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || update({ dragging: false }));
addEventListener("drop", (event) => {
  const [file, ...others] = event.dataTransfer.files;
  update({ dragging: false });
  if (!file) return;
  event.preventDefault();
  openClip(file);
  if (others.length) toast(`One video at a time: only ${file.name} is read.`);
});
