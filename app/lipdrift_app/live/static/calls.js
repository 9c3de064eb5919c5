// Calls: phrases that sound a tone on every open page, and stay there until somebody clears them.

import { soundTone } from "./devices/tone.js";
import { on, send } from "./link.js";
import { state, update, watch } from "./state.js";

const TONE_EVERY_MS = 5000;

let timer;

function forget(ids) {
  update({ calls: state.calls.filter(({ id }) => !ids.includes(id)) });
}

/** Clear the calls that this page shows, on every page. One that is still on its way stays. */
export function clearCalls() {
  const ids = state.calls.map(({ id }) => id);
  send({ type: "clear_calls", ids });
  forget(ids);
}

// The server repeats its open calls to each page that connects.
on("call", ({ id, word, time }) => {
  if (!state.calls.some((call) => call.id === id)) update({ calls: [...state.calls, { id, word, time }] });
});
on("calls_cleared", ({ ids }) => forget(ids));

watch(
  () => [state.calls.at(-1)?.id],
  (latest) => {
    clearInterval(timer);
    if (latest === undefined) return;
    soundTone();
    timer = setInterval(soundTone, TONE_EVERY_MS);
  },
);
