// Keeping the screen awake while the page listens, teaches or waits for calls. Nobody touches it meanwhile.

import { state, watch } from "../state.js";
import { callWords } from "../status.js";

let lock = null;

// It does not depend on the link: a tablet that slept during an outage would stay asleep after it.
function isWanted() {
  const isWatching = state.view === "listen" || state.lesson?.paused === false;
  const awaitsCalls = callWords().length > 0 || state.calls.length > 0;
  return !state.hidden && (awaitsCalls || (isWatching && ["on", "asking"].includes(state.camera)));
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
