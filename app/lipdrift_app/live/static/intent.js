// Tells the server what the page is doing, and notes what the server sees in the frames.

import { on, send } from "./link.js";
import { cameByLocalLink } from "./secret.js";
import { state, update, watch } from "./state.js";
import { intent } from "./status.js";

watch(
  () => [JSON.stringify(intent()), state.lesson?.turn, state.link],
  () => {
    // The server abandons a word in progress when it is told anything new.
    update({ held: false, moving: false, leading: null, awake: false });
    send(intent());
  },
);

// Training would cost a lesson its frames. A lesson that waits for a rewording is about to go on.
watch(
  () => [state.view === "teach" && state.lesson !== null && (!state.lesson.paused || Boolean(state.lesson.advice)), state.link],
  (underWay) => send({ type: "lesson", underWay }),
);

// Lips go on moving while a correction is chosen, and nothing that they say should act.
watch(
  () => [state.dialog?.result !== undefined, state.link],
  (correcting) => send({ type: "correcting", correcting }),
);

// Of one browser's tabs, the server reads the camera of the one in front.
watch(
  () => [state.hidden, state.link],
  (hidden) => send({ type: "hidden", hidden }),
);

// Whoever opens the link at the computer wants to be read, but must not displace an open page.
let mayTakeCamera = cameByLocalLink;
on("state", () => {
  if (mayTakeCamera) send({ type: "use_camera", onlyIfFree: true });
  mayTakeCamera = false;
});

// The server keeps to one person's face, which it knows partly by its place in the picture.
watch(
  () => [state.cameraId],
  () => send({ type: "new_face" }),
);

on("tracked", ({ recording = state.moving }) => intent().type === "record" && update({ moving: recording }));
on("activity", ({ kind }) => {
  if (intent().type !== "listen") return;
  if (kind === "awake" || kind === "asleep") update({ awake: kind === "awake" });
  else if (kind === "speech_begin") update({ moving: true });
  else update({ moving: false, leading: null });
});
