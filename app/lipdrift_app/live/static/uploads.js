// Sending files to `lipdrift live`: a recording to teach from, and a person's exported words.

import { ask } from "./link.js";
import { addressOf } from "./secret.js";
import { state, update } from "./state.js";
import { toast, toastWhileWorking } from "./toast.js";
import { counted, sentence } from "./wording.js";

const CONFLICT = 409;

/** Post a file. The answer has the `status` and the `text`, or is null if none came. */
export async function upload(path, query, file, signal) {
  try {
    const response = await fetch(addressOf(path, query), { method: "POST", body: file, signal });
    return { ok: response.ok, status: response.status, text: await response.text() };
  } catch {
    return null;
  }
}

/** Why an upload failed, as a sentence. */
export function whyRefused(answer, { name }) {
  if (!answer) return `${name}: the browser could not send it. Is it a folder, or has it been moved?`;
  return answer.text.startsWith(name) ? `${answer.text}.` : sentence(answer.text);
}

/** Why a video is too large to send, or null. */
export function whyTooLarge({ name, size }) {
  const most = state.server.limits.uploadBytes;
  return size > most ? `${name}: a video is limited to ${most / 1e6} MB.` : null;
}

/** Split a recording at its pauses: into takes of one phrase, or into one take of each phrase. */
export async function teachFromRecording(file, phrases) {
  if (whyTooLarge(file)) return toast(whyTooLarge(file));
  toastWhileWorking(`Reading ${file.name}…`);
  const answer = await upload("recording", [["name", file.name], ...phrases.map((phrase) => ["phrase", phrase])], file);
  if (!answer?.ok) return toast(whyRefused(answer, file));
  if (state.dialog?.id === "recording") update({ dialog: null });
  const { takes } = JSON.parse(answer.text);
  toast(`Found ${counted(takes, "take")} ${phrases.length === 1 ? `of “${phrases[0]}”` : "and gave one to each phrase"}.`);
  ask({ type: "train" });
}

/** Import an exported person. If there are words here already, ask before replacing them. */
export async function importWords(file, { replace = false } = {}) {
  toastWhileWorking(`Importing ${file.name}…`);
  const answer = await upload("import", { name: file.name, replace }, file);
  if (answer?.status === CONFLICT) return update({ toast: null, dialog: { id: "confirmation", about: "import", file } });
  if (!answer?.ok) return toast(whyRefused(answer, file));
  if (await ask({ type: "train" })) toast(`Imported ${file.name}.`);
}
