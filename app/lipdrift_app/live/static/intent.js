// Telling the server what the frames are wanted for, and noting what it sees in them.

import { on, send } from "./link.js";
import { state, update, watch } from "./state.js";
import { intent } from "./status.js";

watch(
  () => [JSON.stringify(intent()), state.lesson?.turn, state.link],
  () => {
    // The server abandons a word in progress when it is told anything new.
    update({ talk: "up", moving: false, leading: null, awake: false });
    const wanted = intent();
    if (wanted.type === "record" && state.lesson.newSitting) send({ type: "new_sitting" });
    send(wanted);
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
