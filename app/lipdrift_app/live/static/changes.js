// Changing the words, takes and settings in the person's store, and forgetting an erased store.

import { ask, send } from "./link.js";
import { NOTHING_SAID, remember, state, update, watch } from "./state.js";
import { bankWords, canTeach, contents } from "./status.js";
import { toast } from "./toast.js";
import { linesOf } from "./wording.js";

/** Make a change, and offer to take it back. */
export async function changeWithUndo(request, report) {
  const reply = await ask(request);
  if (reply?.change.number) toast(report, { label: "Undo", run: () => undo(reply.change) });
  return reply;
}

/** Take back a change, which the server refuses if it is no longer the last. */
export async function undo({ number, description }) {
  const reply = await ask({ type: "undo", change: number });
  if (reply) toast(`Undone: ${description}.`);
  return reply;
}

export async function redo({ number, description }) {
  if (await ask({ type: "redo", change: number })) toast(`Redone: ${description}.`);
}

/** Change some of the store's settings. They have the names of `lipdrift.teaching.Settings`. */
export const configure = (changes) => ask({ type: "configure", changes });

/** Add a word for each line. A line that is too long is left in the field, to be shortened. */
export async function addWords(text) {
  const most = state.server.limits.wordCharacters;
  const words = linesOf(text);
  const fitting = words.filter((word) => [...word].length <= most);
  const tooLong = words.filter((word) => !fitting.includes(word));
  if (fitting.length && !(await ask({ type: "add_words", words: fitting }))) return false;
  if (tooLong.length) {
    const named = tooLong.map((line) => `“${line.slice(0, most / 2)}…”`).join(", ");
    toast(`Not added, since a phrase has at most ${most} characters: ${named}`);
    update({ newWord: tooLong[0] });
  }
  return true;
}

export async function eraseEverything() {
  const reply = await ask({ type: "erase" });
  if (reply?.left.length) toast(`Your words are deleted. These other files are still in the folder: ${reply.left.join(", ")}.`);
}

const isSameField = (one, other) => one.type === other.type && one.word === other.word;

/** Forget what was typed in the field of this request. */
export function forgetTyped(request) {
  update({ unsaved: state.unsaved.filter((other) => !isSameField(request, other)) });
}

/** Note what is being typed in a dialog. It is saved when the dialog closes, or after a reload. */
export function keepTyped(request) {
  update({ unsaved: [...state.unsaved.filter((other) => !isSameField(request, other)), request] });
}

async function save(request) {
  const reply = await ask(request);
  // One that the server refused is dropped, with its reason. One that it never got is kept.
  if (reply || canTeach()) update({ unsaved: state.unsaved.filter((other) => other !== request) });
}

// This comes before the saving of typed text, so that the text of an erased store is not saved.
watch(
  () => [canTeach() ? contents().created : state.storeId],
  (storeId) => update({ ...(state.storeId && storeId !== state.storeId && NOTHING_SAID), storeId }),
);
watch(
  () => [canTeach() && !state.dialog && state.unsaved[0]],
  (request) => request && save(request),
);

// A tab that is being closed gets no reply. Setting a phrase again after a reload does no harm.
addEventListener("pagehide", () => state.unsaved.filter(({ type }) => type === "spoken").forEach(send));

// Earlier releases kept the wake phrase in the browser. It moves to the store, and goes on guarding.
watch(
  () => [canTeach() && bankWords().length > 0],
  (isReady) => {
    const { wake, lastWake } = state.preferences;
    if (!isReady || !(wake || lastWake)) return;
    if (bankWords().includes(wake) && !contents().settings.wake) configure({ wake });
    remember({ wake: undefined, lastWake: undefined });
  },
);
