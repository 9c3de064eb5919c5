// Saying phrases aloud. Only the device's own voices are used: others send the text away.

import { state, update, watch } from "../state.js";
import { speaksAloud } from "../status.js";
import { toast } from "../toast.js";

const LISTING_MS = 2000;

let hasWarned = false;
let listing;

export function chosenVoice() {
  const { voices, preferences } = state;
  // Safari marks every voice as the default, so the mark counts only where one voice has it.
  const defaults = voices.filter((voice) => voice.default);
  const language = ({ lang }) => lang.split(/[-_]/)[0];
  return (
    voices.find((voice) => voice.voiceURI === preferences.voice) ??
    (defaults.length === 1 ? defaults[0] : null) ??
    voices.find((voice) => voice.lang.toLowerCase() === navigator.language.toLowerCase()) ??
    voices.find((voice) => language(voice) === language({ lang: navigator.language })) ??
    voices[0]
  );
}

/** Say a text. When the user `asked` for it, it is said even if the page is muted. */
export function say(text, { asked = false } = {}) {
  if (!asked && !speaksAloud()) return;
  const voice = chosenVoice();
  if (!voice) {
    if (asked || !hasWarned) toast("This browser has no local voice. Install one in your system’s speech settings.");
    hasWarned = true;
    return;
  }
  if (asked) speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }));
}

// iOS stays silent, with no error, until `speak` has once been called inside a tap.
function unlockSound() {
  if (state.touched || !navigator.userActivation.hasBeenActive) return;
  speechSynthesis.speak(new SpeechSynthesisUtterance(""));
  // Drawing the page in the middle of a click on a switch would put the switch back.
  setTimeout(() => update({ touched: true }), 0);
}

// speech-dispatcher lists each of eSpeak's languages in a hundred variants, named "English+Alex":
// over 10,000 voices, which no list can offer.
const isOffered = ({ name, voiceURI }) => !/\S\+\S/.test(name) || voiceURI === state.preferences.voice;

// Firefox calls no voice of speech-dispatcher local, though that is the system's own speech.
const isLocal = ({ localService, voiceURI }) => localService || voiceURI.startsWith("urn:moz-tts:speechd:");

function listVoices() {
  const voices = speechSynthesis.getVoices();
  update({ voices: voices.filter((voice) => isLocal(voice) && isOffered(voice)) });
  // Firefox may get its voices late, and with no event.
  clearTimeout(listing);
  if (voices.length === 0) listing = setTimeout(listVoices, LISTING_MS);
}

for (const gesture of ["click", "keyup"]) addEventListener(gesture, unlockSound, { capture: true });
speechSynthesis.onvoiceschanged = listVoices;
listVoices();

watch(
  () => [speaksAloud()],
  (aloud) => aloud || speechSynthesis.cancel(),
);
