// Keeping the screen awake while the page listens or teaches. Nobody touches it meanwhile.

import { state, watch } from "../state.js";
import { callWords } from "../status.js";

let lock = null;

// It does not depend on the link: a tablet that slept during an outage would stay asleep after it.
function isWanted() {
  const isWatching = state.view === "listen" || state.lesson?.paused === false || callWords().length > 0;
  return !state.hidden && ((isWatching && ["on", "asking"].includes(state.camera)) || state.calls.length > 0);
}

// A browser may refuse, as on a low battery, and Safari does until the page has been touched.
function keepAwake() {
  lock = navigator.wakeLock?.request("screen").catch(() => null);
}

watch(
  () => [isWanted()],
  (wanted) => {
    lock?.then((held) => held?.release());
    lock = null;
    if (wanted) keepAwake();
  },
);

addEventListener("click", async () => {
  const held = await lock;
  if (isWanted() && (!held || held.released)) keepAwake();
});
