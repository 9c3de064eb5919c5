// Opening and closing the dialogs, and asking before a step that is costly to take by mistake.
// One that is closed is drawn empty, so that it keeps nothing that has been deleted.

import { changeWithUndo, configure, eraseEverything } from "../changes.js";
import { ask, send } from "../link.js";
import { state, update, watch } from "../state.js";
import { contents } from "../status.js";
import { importWords } from "../uploads.js";
import { counted } from "../wording.js";
import { drawCorrection } from "./correction.js";
import { drawDiary } from "./diary.js";
import { byId, setText } from "./dom.js";
import { drawSentences } from "./message.js";
import { drawPhrases } from "./phrases.js";
import { drawBin, drawIgnored, drawWordEditor, editedWord } from "./take_dialogs.js";
import { drawRecording, drawStarter } from "./words.js";

/** For each such step: the question, its consequence, the button's label and what the button does. */
const CONFIRMATIONS = {
  camera: () => [
    "Read this camera instead?",
    "The other page will stop listening, even for calls. Whoever is in front of this camera will be read as the person.",
    "Read this camera",
    () => send({ type: "use_camera", onlyIfFree: false }),
  ],
  word: ({ word }) => [
    `Delete “${word}”?`,
    `Its ${counted(editedWord()?.takes.length ?? 0, "take")} will go to the bin. You can undo this.`,
    "Delete it",
    () => changeWithUndo({ type: "remove_word", word }, `Deleted “${word}”.`),
  ],
  bin: () => [
    "Empty the bin?",
    `Its ${counted(contents().bin.length, "take")} will be deleted for good, and no earlier change can then be undone.`,
    "Empty it",
    () => ask({ type: "empty_bin" }),
  ],
  diary: () => ["Stop keeping a diary?", "Its entries will be deleted for good.", "Delete the diary", () => configure({ diary_days: 0 })],
  import: ({ file }) => [
    "Replace the words that are here?",
    `All that is here will be deleted, and replaced by what ${file.name} holds. This cannot be undone, so export first if you may want it back.`,
    "Replace them",
    () => importWords(file, { replace: true }),
  ],
  everything: () => [
    "Delete everything?",
    `All your words, takes, phrases and settings, the diary and the bank are removed from ${state.server.teaching.folder ? "the computer" : "the server"}. This cannot be undone.`,
    "Delete it all",
    eraseEverything,
  ],
};

function drawConfirmation(dialog) {
  const [question = "", consequence = "", label = "", run] = dialog ? CONFIRMATIONS[dialog.about](dialog) : [];
  setText(byId("confirmation-title"), question);
  setText(byId("confirmation-text"), consequence);
  setText(byId("confirm"), label);
  byId("confirm").onclick = () => {
    update({ dialog: null });
    run();
  };
}

const DRAWINGS = {
  correction: drawCorrection,
  phrases: drawPhrases,
  sentences: drawSentences,
  diary: drawDiary,
  starter: drawStarter,
  recording: drawRecording,
  "word-editor": drawWordEditor,
  ignored: drawIgnored,
  bin: drawBin,
  confirmation: drawConfirmation,
};

export function drawDialogs() {
  for (const [id, draw] of Object.entries(DRAWINGS)) {
    const dialog = state.dialog?.id === id ? state.dialog : null;
    if (!dialog) byId(id).close();
    draw(dialog);
  }
  if (state.dialog && !byId(state.dialog.id).open) byId(state.dialog.id).showModal();
}

// Close a word's dialog if another page renames or deletes that word.
watch(
  () => [state.dialog?.word !== undefined && !editedWord()],
  (isGone) => isGone && update({ dialog: null }),
);

for (const node of document.querySelectorAll("dialog")) {
  const close = (event) => {
    if (event.target.matches("input")) return; // a file chooser that is dismissed sends "cancel" too
    event.preventDefault();
    update({ dialog: state.dialog.entry ? { id: "diary" } : null });
  };
  node.oncancel = node.querySelector("form[method=dialog]").onsubmit = close;
  node.onclose = () => !node.open && state.dialog?.id === node.id && update({ dialog: null });
}
