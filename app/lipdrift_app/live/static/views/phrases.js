// The dialog of what each word says aloud, which words are calls, and the voice.

import { configure, keepTyped } from "../changes.js";
import { chosenVoice } from "../devices/voice.js";
import { remember, state } from "../state.js";
import { bankWords, callWords, canTeach, contents, phrases } from "../status.js";
import { counted } from "../wording.js";
import { byId, drawOptions, element, fillField, redraw, showText } from "./dom.js";

const markedCalls = () => contents().settings.always_on;

function row(word) {
  const oninput = ({ target }) => keepTyped({ type: "spoken", word, text: target.value });
  const onchange = ({ target }) => configure({ always_on: [...markedCalls().filter((other) => other !== word), ...(target.checked ? [word] : [])] });
  const spoken = element("input", { dir: "auto", placeholder: word, maxLength: state.server.limits.spokenCharacters, oninput });
  const call = element("input", { type: "checkbox", role: "switch", ariaLabel: `Call: ${word}`, onchange });
  return element("div", {}, element("label", {}, element("bdi", {}, word), spoken), element("label", { className: "inline" }, call, "Call"));
}

export function drawPhrases(dialog) {
  const words = dialog ? [...new Set([...contents().words.map(({ text }) => text), ...bankWords()])] : [];
  const texts = phrases();
  redraw(byId("phrase-list"), words, () => words.map(row));
  words.forEach((word, index) => {
    const [spoken, call] = byId("phrase-list").children[index].querySelectorAll("input");
    const isMarked = markedCalls().includes(word);
    fillField(spoken, texts.get(word) ?? "");
    // The actions file can make a call too, and the page cannot change that file.
    call.checked = isMarked || callWords().includes(word);
    call.disabled = !canTeach() || call.checked !== isMarked;
  });
  const waiting = !canTeach() && state.unsaved.length;
  const warning = waiting && `${counted(waiting, "phrase")} not saved yet. Keep this tab open: it saves as soon as lipdrift answers.`;
  for (const id of ["unsaved-phrases", "unsaved-notice"]) showText(byId(id), warning);
  if (!dialog) return;
  const voices = state.voices.map(({ voiceURI, name, lang }) => [voiceURI, `${name} (${lang})`]);
  byId("voices").disabled = voices.length === 0;
  drawOptions(byId("voices"), voices.length ? voices : [["", "No local voice is installed"]], chosenVoice()?.voiceURI ?? "");
}

byId("voices").onchange = ({ target }) => remember({ voice: target.value });
