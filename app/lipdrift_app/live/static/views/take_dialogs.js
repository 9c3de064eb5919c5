// The dialogs that hold takes: those of one word, those that it learns to ignore, and the bin's.

import { changeWithUndo, forgetTyped, keepTyped } from "../changes.js";
import { startLesson } from "../lesson.js";
import { planPrompts } from "../prompts.js";
import { state, update } from "../state.js";
import { canRecord } from "../status.js";
import { nameOfTake } from "../wording.js";
import { byId, element, fillField, redraw, setText } from "./dom.js";
import { fetchReplay, lipsPicture } from "./lips.js";

const ABOUT = {
  rest: "Your lips at rest, so that it knows silence.",
  talk: "Talk that it should not take for your words.",
  correction: "What it took for a word, and you said was none.",
};

const remove = (take) => changeWithUndo({ type: "remove_take", take }, "The take is in the bin.");
const restore = (take) => changeWithUndo({ type: "restore_take", take }, "The take is back.");

function tile(id, index, [label, run], caption = "") {
  const picture = lipsPicture();
  const thumb = element("button", { className: "thumb", ariaLabel: `Replay take ${index + 1}` }, picture);
  const load = async () => {
    const replay = await fetchReplay(picture, "take", id);
    replay.show((replay.start + replay.end) / 2);
    thumb.onclick = () => replay.play();
  };
  load().catch(({ message }) => Object.assign(thumb, { disabled: true, title: message, textContent: "Cannot be read" }));
  const button = element("button", { className: "small plain", ariaLabel: `${label} take ${index + 1}`, onclick: () => run(id) }, label);
  return element("li", {}, thumb, caption && element("bdi", {}, caption), button);
}

const removable = (ids) => ids.map((id, index) => tile(id, index, ["Remove", remove]));

export const editedWord = () => state.server.teaching.words.find(({ word }) => word === state.dialog.word);

export function drawWordEditor(dialog) {
  const { word = "", takes = [] } = (dialog && editedWord()) ?? {};
  setText(byId("editor-title"), word);
  fillField(byId("new-name"), word);
  byId("new-name").maxLength = state.server.limits.wordCharacters;
  byId("record-more").disabled = !canRecord();
  redraw(byId("takes"), takes, () => removable(takes));
}

export function drawIgnored(dialog) {
  const takes = state.server.teaching.background.filter((take) => nameOfTake(take) === dialog?.name);
  setText(byId("ignored-title"), dialog?.name ?? "");
  setText(byId("ignored-about"), ABOUT[takes[0]?.origin] ?? "");
  redraw(byId("ignored-takes"), takes, () => removable(takes.map(({ id }) => id)));
  const background = ["rest", "talk"].find((origin) => nameOfTake({ origin }) === dialog?.name);
  byId("record-ignored").hidden = !background;
  byId("record-ignored").disabled = !canRecord();
  byId("record-ignored").onclick = () => startLesson([{ background, stage: dialog.name }]);
}

export function drawBin(dialog) {
  const takes = dialog ? state.server.teaching.bin : [];
  redraw(byId("bin-takes"), takes, () => takes.map((take, index) => tile(take.id, index, ["Restore", restore], nameOfTake(take))));
  byId("empty-bin").disabled = takes.length === 0;
}

const renaming = () => ({ type: "rename", word: state.dialog.word, text: byId("new-name").value.trim() });

/** Give the word the name that is typed. The result is its name now, or null if that was refused. */
async function rename() {
  const request = renaming();
  forgetTyped(request);
  if (request.text === request.word) return request.word;
  const reply = await changeWithUndo(request, `Renamed “${request.word}” to “${request.text}”.`);
  return reply && reply.word;
}

byId("new-name").oninput = () => (["", state.dialog.word].includes(renaming().text) ? forgetTyped : keepTyped)(renaming());
byId("word-editor").addEventListener("cancel", () => forgetTyped(renaming()), { capture: true });
byId("rename").onsubmit = async (event) => {
  event.preventDefault();
  const { dialog } = state;
  if ((await rename()) && state.dialog === dialog) update({ dialog: null });
};
byId("delete-word").onclick = () => {
  forgetTyped(renaming());
  update({ dialog: { id: "confirmation", about: "word", word: state.dialog.word } });
};
byId("record-more").onclick = async () => {
  const { takes } = editedWord();
  const word = await rename();
  if (word) startLesson(planPrompts([{ word, takes }], () => 1));
};
byId("empty-bin").onclick = () => update({ dialog: { id: "confirmation", about: "bin" } });
