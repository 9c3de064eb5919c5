// The tone of a call.

import { callWords } from "../status.js";

/** A rising chord, in hertz. It is low enough for ears that have lost the high notes. */
const NOTES = [523, 659, 784];
const NOTE_SECONDS = 0.3;

let audio = null;

function openAudio() {
  audio ??= new AudioContext();
  audio.resume();
}

export function soundTone() {
  openAudio();
  NOTES.forEach((frequency, index) => {
    const start = audio.currentTime + index * NOTE_SECONDS;
    const [note, volume] = [new OscillatorNode(audio, { frequency, type: "triangle" }), new GainNode(audio)];
    volume.gain.setValueAtTime(1, start).linearRampToValueAtTime(0, start + NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + NOTE_SECONDS);
  });
}

// iOS lets sound start only inside a tap, so every tap makes ready for a later call.
for (const gesture of ["click", "keyup"]) addEventListener(gesture, () => callWords().length && openAudio(), { capture: true });
