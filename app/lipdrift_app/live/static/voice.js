// Saying phrases aloud. Only the computer's own voices are used: others send the text away.

import { byId, element, redraw } from "./dom.js";
import { on } from "./events.js";
import { link, request } from "./link.js";
import { remember, settings } from "./settings.js";
import { toast } from "./toast.js";

const aloud = byId("aloud");
const picker = byId("voices");
let hasWarned = false;

const localVoices = () => speechSynthesis.getVoices().filter((voice) => voice.localService);

function chosenVoice() {
  const voices = localVoices();
  return (
    voices.find((voice) => voice.voiceURI === settings.voice) ??
    voices.find((voice) => voice.default) ??
    voices.find((voice) => voice.lang.startsWith(navigator.language.slice(0, 2))) ??
    voices[0]
  );
}

/** What is said, and written in the transcript, for a word. */
export const phraseFor = (word) => new Map(link.state.teaching.spoken).get(word) ?? word;

/** Say a word's phrase. When the user `asked` for it, it is said even if the page is muted. */
export function say(word, { asked = false } = {}) {
  if (!asked && !aloud.checked) return;
  const voice = chosenVoice();
  if (!voice) {
    if (asked || !hasWarned) toast("This browser has no local voice. Install one in your system’s speech settings.");
    hasWarned = true;
    return;
  }
  const utterance = Object.assign(new SpeechSynthesisUtterance(phraseFor(word)), { voice, lang: voice.lang });
  utterance.onerror = ({ error }) => {
    if (error !== "not-allowed") return;
    toast("The browser needs one click before it may speak.", { label: "Speak", run: () => say(word, { asked: true }) });
  };
  if (asked) speechSynthesis.cancel();
  speechSynthesis.speak(utterance);
}

function fillPicker() {
  const options = localVoices().map(({ voiceURI, name, lang }) => element("option", { value: voiceURI }, `${name} (${lang})`));
  picker.disabled = options.length === 0;
  picker.replaceChildren(...(options.length ? options : [element("option", {}, "No local voice is installed")]));
  if (options.length) picker.value = chosenVoice().voiceURI;
}

function phraseField(word) {
  const phrase = phraseFor(word);
  const input = element("input", {
    dir: "auto",
    value: phrase === word ? "" : phrase,
    placeholder: word,
    maxLength: link.state.limits.spokenCharacters,
    onchange: () => request({ type: "spoken", word, text: input.value }),
  });
  return element("label", {}, element("bdi", {}, word), input);
}

byId("open-phrases").onclick = () => {
  const { bank, teaching } = link.state;
  redraw(byId("phrase-list"), [bank.words, teaching.spoken], () => bank.words.map(phraseField));
  fillPicker();
  byId("phrases").showModal();
};
picker.onchange = () => remember({ voice: picker.value });
aloud.onchange = () => {
  remember({ aloud: aloud.checked });
  if (!aloud.checked) speechSynthesis.cancel();
};
on("state", ({ bank }) => (aloud.checked = settings.aloud ?? bank.source !== "bundled"));
speechSynthesis.onvoiceschanged = fillPicker;
fillPicker();
