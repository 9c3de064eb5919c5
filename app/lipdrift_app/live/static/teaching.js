// Changing the words, takes and phrases, and forgetting them when they are erased.

import { closeClip } from "./clip.js";
import { ask } from "./link.js";
import { remember, state, update, watch } from "./state.js";
import { canTeach } from "./status.js";
import { toast } from "./toast.js";

/** Make a change, and offer to take it back. */
export async function changeWithUndo(request, report) {
  const reply = await ask(request);
  if (reply?.change.id) toast(report, { label: "Undo", run: () => undo(reply.change) });
  return reply;
}

/** Take back a change, which the server refuses if it is no longer the last. */
export async function undo({ id, name }) {
  const reply = await ask({ type: "undo", change: id });
  if (reply) toast(`Undone: ${name}.`);
  return reply;
}

export async function redo({ id, name }) {
  if (await ask({ type: "redo", change: id })) toast(`Redone: ${name}.`);
}

export function setPhrase(word, text) {
  update({ unsavedPhrases: [...state.unsavedPhrases.filter(([other]) => other !== word), [word, text]] });
}

async function savePhrase(phrase) {
  const [word, text] = phrase;
  const saved = await ask({ type: "spoken", word, text });
  if (saved || canTeach()) update({ unsavedPhrases: state.unsavedPhrases.filter((other) => other !== phrase) });
}

// This comes before the saving of phrases, so that those of an erased store are not saved.
watch(
  () => [canTeach() ? state.server.teaching.identity : state.identity],
  (identity) => {
    if (state.identity && identity !== state.identity) {
      update({ transcript: [], card: null, actionReports: [], lesson: null, unsavedPhrases: [], dialog: null, toast: null });
      remember({ wake: "", lastWake: "" }, { ...state.chosen, wake: undefined });
      closeClip();
    }
    update({ identity });
  },
);
watch(
  () => [canTeach() && state.unsavedPhrases[0]],
  (phrase) => phrase && savePhrase(phrase),
);
