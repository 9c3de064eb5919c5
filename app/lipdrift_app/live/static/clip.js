// A video file in place of the camera. The server reads it whole, and the page then plays it back
// with each result at its time.
//
// `state.clip` holds the `file`, its `phase` ("reading", "waiting" for the server, or "read"), the
// `trace` of its lips, its `results`, the `reason` if it reads badly, the `settings` that it was
// read with, how many `plays` it has had, and the time up to which it has `acted`.

import { act, hear } from "./results.js";
import { state, update, watch } from "./state.js";
import { canRead, readingOptions, wakePhrase } from "./status.js";
import { sentence } from "./wording.js";

const UNAVAILABLE = 503;
/** A request that fails because lipdrift has stopped is followed this soon by the loss of the link. */
const NOTICE_MS = 1500;

let underWay = new AbortController();

const change = (changes) => update({ clip: { ...state.clip, ...changes } });

const presentSettings = () => JSON.stringify([state.server.bank.fingerprint, readingOptions()]);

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

export function closeClip() {
  interrupt();
  update({ clip: null, leading: null });
}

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
  const { threshold, ...options } = readingOptions();
  const most = state.server.limits.uploadBytes;
  if (file.size > most) return refuseClip(`${file.name}: a video is limited to ${most / 1e6} MB.`);
  const signal = interrupt();
  const settings = presentSettings();
  const query = new URLSearchParams({ name: file.name, ...options, ...(threshold !== null && { threshold }) });
  update({ card: null, leading: null });
  change({ phase: "reading" });
  let response, body;
  try {
    response = await fetch(`video?${query}`, { method: "POST", body: file, signal });
    body = await response.text();
  } catch {
    response = null;
  }
  const isOutage = !response || response.status === UNAVAILABLE;
  if (isOutage) await new Promise((resolve) => setTimeout(resolve, NOTICE_MS));
  if (signal.aborted) return;
  if (!response) return refuseClip(`${file.name}: the browser could not send it. Is it a folder, or has it been moved?`);
  if (isOutage) return read();
  if (!response.ok) return refuseClip(body.startsWith(file.name) ? `${body}.` : sentence(body));
  const { trace, results, reason } = JSON.parse(body);
  const neverWoke = options.wake && !results.some(({ final, word }) => final && word !== null);
  change({ trace, reason, settings, results: withCorrections(neverWoke ? [] : results) });
  play();
}

/** What the user has said of a stretch of the video outranks a new reading of it. */
function withCorrections(results) {
  const corrected = state.clip.results.filter(({ amended }) => amended === "corrected");
  const isFree = ({ start, end }) => !corrected.some((other) => other.start < (start + end) / 2 && (start + end) / 2 < other.end);
  return [...results.filter(isFree), ...corrected].sort((one, other) => one.end - other.end);
}

function play() {
  const signal = interrupt();
  const at = (seconds, run) => setTimeout(() => signal.aborted || run(), 1000 * seconds);
  const { file, trace, results, reason, plays } = state.clip;
  update({ card: null, leading: null, transcript: state.transcript.filter((line) => line.file !== file) });
  change({ phase: "read", plays: plays + 1 });
  for (const result of results) at(result.end, () => show({ ...result, file, reason }));
  at(Math.max(trace.times.at(-1), results.at(-1)?.end ?? 0), () => update({ leading: null }));
  if (results.some(({ final }) => final)) return;
  const gated = wakePhrase() && `Words count only after “${wakePhrase()}”, which was not heard.`;
  update({ card: { heading: "No word was found", note: reason ? sentence(reason) : gated || "Nothing in it looks like one of the words." } });
}

/** Each stretch of the video acts once, however often it is played. */
function show(result) {
  if (result.final && (result.start + result.end) / 2 > state.clip.acted) {
    act(result);
    change({ acted: result.end });
  }
  hear(result);
}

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
  update({ dragging: false });
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openClip(event.dataTransfer.files[0]);
});
