// Telling the server what the frames are wanted for, and noting what it sees in them.

import { on, send } from "./link.js";
import { state, update, watch } from "./state.js";
import { intent } from "./status.js";

watch(
  () => [JSON.stringify(intent()), state.lesson?.turn],
  () => {
    // The server abandons a word in progress when it is told anything new.
    update({ talk: "up", moving: false, leading: null, awake: false });
    const wanted = intent();
    if (wanted.type === "record" && state.lesson.newSitting) send({ type: "new_sitting" });
    send(wanted);
  },
);

on("sight", ({ recording = false }) => intent().type === "record" && update({ moving: recording }));
on("activity", ({ kind }) => {
  if (intent().type !== "listen") return;
  if (kind === "awake" || kind === "asleep") update({ awake: kind === "awake" });
  else if (kind === "speech_begin") update({ moving: true });
  else update({ moving: false, leading: null });
});
