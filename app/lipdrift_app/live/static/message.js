// Where an accepted word goes: to the voice, or into the message bar to be spoken with others.

import { say } from "./devices/voice.js";
import { state, update } from "./state.js";
import { callWords, contents, phraseFor, wakePhrase } from "./status.js";

const show = (parts, spoken = false) => update({ message: { parts, spoken } });

/** Say the whole message. It stays, to be read or said again, until a new part comes. */
export function speakMessage() {
  const { parts } = state.message;
  if (parts.length === 0) return;
  say(parts.map(({ word }) => phraseFor(word)).join(" "), { asked: true });
  show(parts, true);
}

export const deleteLastPart = () => show(state.message.parts.slice(0, -1));

export const clearMessage = () => show([]);

/** Follow a correction of the result that gave a part. A null word takes the part out. */
export function amendPart({ id, word }) {
  const { parts, spoken } = state.message;
  show(parts.map((part) => (part.id === id ? { id, word } : part)).filter((part) => part.word !== null), spoken);
}

/** Do with a result's word what the person meant by it. */
export function deliver({ id, word }) {
  const { settings } = contents();
  const { parts, spoken } = state.message;
  if (!settings.message_bar || callWords().includes(word)) return say(phraseFor(word));
  const others = parts.filter((part) => part.id !== id);
  if (word === settings.speak || word === settings.delete) {
    show(others, spoken);
    return word === settings.speak ? speakMessage() : deleteLastPart();
  }
  const isNew = others.length === parts.length;
  if (isNew && word !== wakePhrase()) show([...(spoken ? [] : parts), { id, word }]);
}
