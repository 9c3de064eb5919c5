// The dialog for one word: replay or remove its takes, record another, rename it or delete it.

import { camera } from "./camera.js";
import { byId, element, redraw } from "./dom.js";
import { on } from "./events.js";
import { startLesson } from "./lesson.js";
import { link, request } from "./link.js";
import { lipsPicture, Replay } from "./lips.js";
import { planPrompts } from "./prompts.js";

const dialog = byId("word-editor");
let word = null;

function takeTile(path, index) {
  const picture = lipsPicture();
  const thumb = element("button", { className: "thumb", ariaLabel: `Replay take ${index + 1}` }, picture);
  fetch(`take?${new URLSearchParams({ path })}`).then(async (response) => {
    if (!response.ok) return Object.assign(thumb, { disabled: true, title: await response.text() });
    const replay = new Replay(picture, await response.json());
    replay.show((replay.start + replay.end) / 2);
    thumb.onclick = () => replay.play();
  });
  const onclick = () => request({ type: "discard", path });
  const remove = element("button", { className: "small plain", ariaLabel: `Remove take ${index + 1}`, onclick }, "Remove");
  return element("li", {}, thumb, remove);
}

function drawTakes() {
  const takes = link.state.teaching.words.find((entry) => entry.word === word)?.takes;
  if (takes) redraw(byId("takes"), takes, () => takes.map(takeTile));
  else dialog.close();
}

export function editWord(chosen) {
  word = chosen;
  byId("editor-title").textContent = byId("new-name").value = word;
  byId("new-name").maxLength = link.state.limits.wordCharacters;
  byId("record-more").disabled = camera.status !== "on";
  drawTakes();
  dialog.showModal();
}

byId("rename").onsubmit = (event) => {
  event.preventDefault();
  dialog.close();
  request({ type: "rename", word, text: byId("new-name").value });
};
byId("delete-word").onclick = () => {
  dialog.close();
  request({ type: "delete", word });
};
byId("record-more").onclick = () => {
  dialog.close();
  startLesson(planPrompts([[word, 1]]));
};
on("state", () => dialog.open && drawTakes());
