// What follows from the state. Nothing here changes it.

import { worksHidden } from "../client/capture.js";
import { state } from "./state.js";

/** One step of Sensitivity divides the odds that a word needs by this. */
const ODDS_PER_STEP = 2;

export const bankWords = () => state.server?.bank.words ?? [];

/** What the person's store holds, with the fields of `lipdrift.teaching.Contents`. */
export const contents = () => state.server.contents;

/** The text of the store's word that has this id, if it still has one. */
export const textOfWord = (wordId) => contents().words.find(({ id }) => id === wordId)?.text;

/** Whether this is the one page whose camera is read. It stays so while the link is lost. */
export const isReader = () => state.server?.filming === "here";

/** Whether words are read on this page, from its camera or from a video. */
export const showsWords = () => isReader() || state.clip !== null;

/** Whether there is a bank to read lips with. */
export const canRead = () => state.link === "open" && state.server.bank.reachable;

/** Whether the words and takes can be changed. */
export const canTeach = () => state.link === "open" && state.server.teaching.available;

export const canRecord = () => canTeach() && state.camera === "on";

/** Why lips cannot be read or words changed, or null. */
export function outage() {
  if (state.link === "unpaired") return "This device is no longer paired. Open the link that “lipdrift live” shows.";
  if (state.link === "lost") {
    const advice = location.protocol === "https:" ? " If it is, reload: the browser may have forgotten its certificate." : "";
    return `Lost the connection to lipdrift. Is “lipdrift live” still running?${advice} Reconnecting…`;
  }
  if (state.link === "connecting") return null;
  const { bank, teaching } = state.server;
  const server = `The server at ${bank.name}`;
  if (!bank.reachable) return bank.refusal ? `${server} refuses: ${bank.refusal}.` : `${server} does not answer. Reconnecting…`;
  return teaching.available ? null : `Your words cannot be read or changed: ${teaching.trouble}.`;
}

/** The wake phrase, or "". */
export const wakePhrase = () => state.server?.listening.wake ?? "";

/** Whether the wake phrase is one that the bank cannot hear. The server then hears only calls. */
export const wakeIsUnknown = () => wakePhrase() !== "" && !bankWords().includes(wakePhrase());

/** The words that are always on. */
export const callWords = () => state.server?.listening.always_on ?? [];

/** The least confidence that is accepted, at so many steps of Sensitivity from the bank's own. */
export function thresholdAt(sensitivity) {
  const { bank } = state.server;
  const threshold = (state.preferences.connected ? bank.sentenceThreshold : null) ?? bank.threshold;
  return threshold / (threshold + (1 - threshold) * ODDS_PER_STEP ** sensitivity);
}

/** The preferences with which the camera and a video are both read. */
export function readingOptions() {
  const { sensitivity, connected } = state.preferences;
  return { threshold: sensitivity === 0 ? null : thresholdAt(sensitivity), connected };
}

const readsTheCamera = () => state.view === "listen" && state.clip === null;

/** What the frames are wanted for, as the request that tells the server so. */
export function intent() {
  const { view, hidden, lesson, preferences } = state;
  if (view === "teach" && canRecord() && !hidden && lesson?.ready && !lesson.paused) {
    const { wordId, background } = lesson.prompts[0];
    const word = textOfWord(wordId);
    if (word || background) return { type: "record", word, background, newSitting: lesson.newSitting };
  }
  // Calls are heard even with hands-free off, in the Teach view, and while a video is open.
  const isWanted = readsTheCamera() || callWords().length > 0;
  if (isWanted && canRead() && state.camera === "on" && (worksHidden || !hidden)) {
    return { type: "listen", ...readingOptions(), handsFree: readsTheCamera() && preferences.handsFree };
  }
  return { type: "pause" };
}

export function canHold() {
  const { type, word } = intent();
  return (type === "listen" && readsTheCamera()) || word !== undefined;
}

/** Whether it finds commands by itself. */
export const isHandsFree = () => Boolean(intent().handsFree) && !wakeIsUnknown();

/** Whether commands wait for the wake phrase. */
export const isAsleep = () => isHandsFree() && wakePhrase() !== "" && !state.awake;

/** Why a correction of this result would teach it nothing, or null if it would. */
export function whyNotLearnable(result) {
  const { bank, teaching } = state.server;
  if (teaching.inUse) return result.take ? null : "Too little of your face was seen in that take to learn from it.";
  if (bank.source === "bundled") return "The bundled digits cannot learn from a correction. Words that you teach it can.";
  if (bank.source === "file") return `${bank.name} cannot learn from a correction, since its takes are not here. Words that you teach it can.`;
  return `The server’s bank cannot learn from a correction. ${teaching.whyHere || "It was not taught through the server."}`;
}

export const speaksAloud = () => state.preferences.aloud ?? (state.server !== null && state.server.bank.source !== "bundled");

/** The text that stands for each word that has one, whether or not it is saved yet. */
export function phrases() {
  const typed = state.unsaved.filter(({ type }) => type === "spoken").map(({ word, text }) => [word, text]);
  return new Map([...Object.entries(state.server?.contents.spoken ?? {}), ...typed]);
}

/** What is said, and written in the transcript, for a word. */
export const phraseFor = (word) => phrases().get(word) || word;
