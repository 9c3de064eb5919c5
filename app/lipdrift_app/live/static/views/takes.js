// The dialogs that hold takes: those of one word, those that it learns to ignore, and the bin's.

import { startLesson } from "../lesson.js";
import { planPrompts } from "../prompts.js";
import { state, update } from "../state.js";
import { canRecord } from "../status.js";
import { changeWithUndo } from "../teaching.js";
import { nameOfTake } from "../wording.js";
import { byId, element, isOutdated, redraw, setText } from "./dom.js";
import { lipsPicture, Replay } from "./lips.js";

const ABOUT = {
  rest: "Your lips at rest, so that it knows silence.",
  talk: "Talk that it should not take for your words.",
  correction: "What it took for a word, and you said was none.",
};

const remove = (path) => changeWithUndo({ type: "discard", path }, "The take is in the bin.");
const restore = (path) => changeWithUndo({ type: "restore", path }, "The take is back.");

function tile(path, index, [label, run], caption = "") {
  const picture = lipsPicture();
  const thumb = element("button", { className: "thumb", ariaLabel: `Replay take ${index + 1}` }, picture);
  const load = async () => {
    const response = await fetch(`take?${new URLSearchParams({ path })}`);
    if (!response.ok) throw new Error(await response.text());
    const replay = new Replay(picture, await response.json());
    replay.show((replay.start + replay.end) / 2);
    thumb.onclick = () => replay.play();
  };
  load().catch(({ message }) => Object.assign(thumb, { disabled: true, title: message, textContent: "Cannot be read" }));
  const button = element("button", { className: "small plain", ariaLabel: `${label} take ${index + 1}`, onclick: () => run(path) }, label);
  return element("li", {}, thumb, caption && element("bdi", {}, caption), button);
}

const removable = (paths) => paths.map((path, index) => tile(path, index, ["Remove", remove]));

export const editedWord = () => state.server.teaching.words.find(({ word }) => word === state.dialog.word);

export function drawWordEditor(dialog) {
  const { word = "", takes = [] } = (dialog && editedWord()) ?? {};
  setText(byId("editor-title"), word);
  if (isOutdated(byId("new-name"), word)) byId("new-name").value = word;
  byId("new-name").maxLength = state.server.limits.wordCharacters;
  byId("record-more").disabled = !canRecord();
  redraw(byId("takes"), takes, () => removable(takes));
}

export function drawIgnored(dialog) {
  const takes = state.server.teaching.background.filter((take) => nameOfTake(take) === dialog?.name);
  setText(byId("ignored-title"), dialog?.name ?? "");
  setText(byId("ignored-about"), ABOUT[takes[0]?.origin] ?? "");
  redraw(byId("ignored-takes"), takes, () => removable(takes.map(({ path }) => path)));
  const background = ["rest", "talk"].find((origin) => nameOfTake({ origin }) === dialog?.name);
  byId("record-ignored").hidden = !background;
  byId("record-ignored").disabled = !canRecord();
  byId("record-ignored").onclick = () => startLesson([{ background, stage: dialog.name }]);
}

export function drawBin(dialog) {
  const takes = dialog ? state.server.teaching.bin : [];
  redraw(byId("bin-takes"), takes, () => takes.map((take, index) => tile(take.path, index, ["Restore", restore], nameOfTake(take))));
  byId("empty-bin").disabled = takes.length === 0;
}

byId("rename").onsubmit = async (event) => {
  event.preventDefault();
  const { dialog } = state;
  const text = byId("new-name").value;
  const renamed = await changeWithUndo({ type: "rename", word: dialog.word, text }, `Renamed “${dialog.word}” to “${text.trim()}”.`);
  if (renamed && state.dialog === dialog) update({ dialog: null });
};
byId("delete-word").onclick = () => update({ dialog: { id: "confirmation", about: "word", word: state.dialog.word } });
byId("record-more").onclick = () => startLesson(planPrompts([editedWord()], () => 1));
byId("empty-bin").onclick = () => update({ dialog: { id: "confirmation", about: "bin" } });
