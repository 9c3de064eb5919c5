// What follows from the state. Nothing here changes it.

import { state } from "./state.js";

/** Whether frames can be read from the camera itself. Otherwise they come only as they are painted. */
export const worksHidden = "MediaStreamTrackProcessor" in window;

export const bankWords = () => state.server?.bank.words ?? [];

/** Whether there is a bank to read lips with. */
export const canRead = () => state.link === "open" && state.server.bank.reachable;

/** Whether the words and takes can be changed. */
export const canTeach = () => state.link === "open" && state.server.teaching.available;

export const canRecord = () => canTeach() && state.camera === "on";

/** Why lips cannot be read or words changed, or null. */
export function outage() {
  if (state.link === "unpaired") return "This device is no longer paired. Open the link that “lipdrift live” shows.";
  if (state.link === "lost") return "Lost the connection to lipdrift. Is “lipdrift live” still running? Reconnecting…";
  if (state.link === "connecting") return null;
  const { bank, teaching } = state.server;
  const server = bank.source === "server" ? `The server at ${bank.name}` : "The recogniser";
  if (!bank.reachable) return bank.trouble ? `${server} refuses: ${bank.trouble}.` : `${server} does not answer. Reconnecting…`;
  return teaching.available ? null : `Your words cannot be read or changed: ${teaching.trouble}.`;
}

/** A setting that the command line can give too, which at each load outranks what the browser remembers. */
const setting = (name) => state.chosen[name] ?? (state.server?.listening[name] || state.settings[name]);

/** The wake phrase, or "". */
export const wakePhrase = () => setting("wake");

export const runsTogether = () => setting("connected");

/** The settings with which the camera and a video are both read. */
export const readingOptions = () => ({ threshold: state.settings.threshold, connected: runsTogether(), wake: wakePhrase() });

/** Whether the wake phrase is one that the bank cannot hear. Commands must then stay gated. */
export const wakeIsUnknown = () => wakePhrase() !== "" && !bankWords().includes(wakePhrase());

/** What the frames are wanted for, as the request that tells the server so. */
export function intent() {
  const { view, hidden, lesson, settings } = state;
  if (view === "teach" && canRecord() && !hidden && lesson?.ready && !lesson.paused) {
    const { word, background } = lesson.prompts[0];
    return { type: "record", word, background };
  }
  if (view === "listen" && canRead() && state.camera === "on" && (worksHidden || !hidden)) {
    return { type: "listen", ...readingOptions(), handsFree: settings.handsFree && !wakeIsUnknown() };
  }
  return { type: "pause" };
}

export function canHold() {
  const { type, word } = intent();
  return type === "listen" || word !== undefined;
}

/** Whether it listens for the wake phrase alone. */
export function isAsleep() {
  const { handsFree, wake } = intent();
  return Boolean(handsFree && wake) && !state.awake;
}

/** Why a correction of this result would teach it nothing, or null if it would. */
export function whyNotLearnable(result) {
  const { bank, teaching } = state.server;
  if (teaching.inUse) return result.learnable ? null : "Too little of your face was seen in that take to learn from it.";
  if (bank.source === "bundled") return "The bundled digits cannot learn from a correction. Words that you teach it can.";
  if (bank.source === "file") return `${bank.name} cannot learn from a correction, since its takes are not here. Words that you teach it can.`;
  return `The server’s bank cannot learn from a correction. ${teaching.whyHere || "It was not taught through the server."}`;
}

export const speaksAloud = () => state.settings.aloud ?? (state.server !== null && state.server.bank.source !== "bundled");

/** The text that stands for each word that has one, whether or not it is saved yet. */
export const phrases = () => new Map([...(state.server?.teaching.spoken ?? []), ...state.unsavedPhrases]);

/** What is said, and written in the transcript, for a word. */
export const phraseFor = (word) => phrases().get(word) || word;
