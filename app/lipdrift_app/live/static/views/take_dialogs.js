// The dialogs that hold takes: those of one word, those that it learns to ignore, and the bin's.

import { changeWithUndo, forgetTyped, keepTyped } from "../changes.js";
import { startLesson } from "../lesson.js";
import { planPrompts } from "../prompts.js";
import { state, update } from "../state.js";
import { canRecord, contents } from "../status.js";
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
  fetchReplay(picture, { take: id }).then((replay) => {
    if (!replay) return Object.assign(thumb, { disabled: true, textContent: "Cannot be read" });
    replay.show((replay.start + replay.end) / 2);
    thumb.onclick = () => replay.play();
  });
  const button = element("button", { className: "small plain", ariaLabel: `${label} take ${index + 1}`, onclick: () => run(id) }, label);
  return element("li", {}, thumb, caption && element("bdi", {}, caption), button);
}

const removable = (takes) => takes.map(({ id }, index) => tile(id, index, ["Remove", remove]));

export const editedWord = () => contents().words.find(({ text }) => text === state.dialog.word);

export function drawWordEditor(dialog) {
  const { text: word = "", takes = [] } = (dialog && editedWord()) ?? {};
  setText(byId("editor-title"), word);
  fillField(byId("new-name"), word);
  byId("new-name").maxLength = state.server.limits.wordCharacters;
  byId("record-more").disabled = !canRecord();
  redraw(byId("takes"), takes, () => removable(takes));
}

export function drawIgnored(dialog) {
  const takes = contents().background.filter((take) => nameOfTake(take) === dialog?.name);
  setText(byId("ignored-title"), dialog?.name ?? "");
  setText(byId("ignored-about"), ABOUT[takes[0]?.origin] ?? "");
  redraw(byId("ignored-takes"), takes, () => removable(takes));
  const background = ["rest", "talk"].find((origin) => nameOfTake({ origin }) === dialog?.name);
  byId("record-ignored").hidden = !background;
  byId("record-ignored").disabled = !canRecord();
  byId("record-ignored").onclick = () => startLesson([{ background, stage: dialog.name }]);
}

export function drawBin(dialog) {
  const takes = dialog ? contents().bin : [];
  redraw(byId("bin-takes"), takes, () => takes.map((take, index) => tile(take.id, index, ["Restore", restore], nameOfTake(take))));
  byId("empty-bin").disabled = takes.length === 0;
}

const renaming = () => ({ type: "rename", word: state.dialog.word, text: byId("new-name").value.trim() });

/** Give the word the name that is typed. Return false if that was refused. */
async function rename() {
  const request = renaming();
  forgetTyped(request);
  if (request.text === request.word) return true;
  return Boolean(await changeWithUndo(request, `Renamed “${request.word}” to “${request.text}”.`));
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
  const prompts = planPrompts([editedWord()], () => 1);
  if (await rename()) startLesson(prompts);
};
byId("empty-bin").onclick = () => update({ dialog: { id: "confirmation", about: "bin" } });
