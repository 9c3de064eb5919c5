// The message bar, and the dialog of its settings.

import { configure } from "../changes.js";
import { clearMessage, deleteLastPart, speakMessage } from "../message.js";
import { state } from "../state.js";
import { bankWords, canTeach, contents, phraseFor, showsWords } from "../status.js";
import { counted } from "../wording.js";
import { byId, drawOptions, element, redraw } from "./dom.js";

const TIMEOUTS = [3, 5, 10, 20, 60];
/** The fields that choose a command, by the name of their setting. */
const COMMANDS = { speak: byId("speak-word"), delete: byId("delete-word-choice") };

export function drawMessage() {
  const { parts, spoken } = state.message;
  const texts = parts.map(({ word }) => phraseFor(word));
  byId("message").hidden = !(contents().settings.message_bar && showsWords());
  byId("message").classList.toggle("spoken", spoken);
  redraw(byId("message-parts"), texts, () => texts.map((text) => element("bdi", {}, text)));
  for (const id of ["speak-message", "delete-part", "clear-message"]) byId(id).disabled = parts.length === 0;
}

export function drawSentences(dialog) {
  const { settings } = contents();
  for (const [name, select] of Object.entries(COMMANDS)) {
    const otherCommand = settings[name === "speak" ? "delete" : "speak"];
    const words = dialog ? [...new Set([...bankWords(), settings[name]])].filter((word) => word && word !== otherCommand) : [];
    drawOptions(select, [["", "None"], ...words.map((word) => [word, word])], dialog ? settings[name] : "");
    select.disabled = !canTeach() || !settings.message_bar;
  }
  const timeouts = [...new Set([...TIMEOUTS, settings.sentence_timeout])].sort((one, other) => one - other);
  drawOptions(byId("sentence-timeout"), timeouts.map((seconds) => [seconds, counted(seconds, "second")]), `${settings.sentence_timeout}`);
  byId("message-bar").checked = settings.message_bar;
  byId("message-bar").disabled = byId("sentence-timeout").disabled = !canTeach();
}

byId("speak-message").onclick = speakMessage;
byId("delete-part").onclick = deleteLastPart;
byId("clear-message").onclick = clearMessage;
byId("message-bar").onchange = ({ target }) => configure({ message_bar: target.checked });
byId("sentence-timeout").onchange = ({ target }) => configure({ sentence_timeout: Number(target.value) });
for (const [name, select] of Object.entries(COMMANDS)) select.onchange = () => configure({ [name]: select.value });
