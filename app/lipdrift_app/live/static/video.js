// A video file in place of the camera. The server reads it whole, and the page then plays it back
// with each result at its time.

import { closeCamera, openCamera } from "./camera.js";
import { byId } from "./dom.js";
import { emit } from "./events.js";
import { link } from "./link.js";
import { Replay } from "./lips.js";
import { settings } from "./settings.js";
import { cover } from "./stage.js";
import { toast } from "./toast.js";
import { sentence } from "./wording.js";

const player = byId("player");
const clip = byId("clip");
const chooser = byId("video-file");
let reading = null;
let replay = null;

async function read(file, signal) {
  const query = new URLSearchParams({ name: file.name });
  if (settings.threshold !== null) query.set("threshold", settings.threshold);
  const response = await fetch(`video?${query}`, { method: "POST", body: file, signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function play(results) {
  const waiting = [...results];
  clip.currentTime = 0;
  // A browser plays fewer formats than the server reads. The drawn lips then fill the stage.
  clip.play().catch(() => {});
  replay.play((time) => {
    while (waiting.length && waiting[0].end <= time) emit("result", waiting.shift());
    if (time === Infinity && !results.some(({ final }) => final)) toast("No word was found in that video.");
  });
}

function clear() {
  reading?.abort();
  replay?.stop();
  URL.revokeObjectURL(clip.src);
  clip.removeAttribute("src");
  clip.load();
  player.classList.remove("pictured");
  player.hidden = true;
  reading = replay = null;
}

export function closeVideo() {
  if (!reading) return;
  clear();
  openCamera();
}

async function openVideo(file) {
  if (!link.open) return toast("That was not read: lipdrift is not connected.");
  const most = link.state.limits.uploadBytes;
  if (file.size > most) return toast(`A video is limited to ${most / 1e6} MB.`);
  location.hash = "#/listen";
  clear();
  const { signal } = (reading = new AbortController());
  closeCamera();
  cover("Reading the lips…", file.name);
  clip.src = URL.createObjectURL(file);
  try {
    const { trace, results } = await read(file, signal);
    cover();
    replay = new Replay(byId("clip-lips"), { ...trace, start: 0 });
    player.hidden = false;
    byId("clip-name").textContent = file.name;
    byId("clip-again").onclick = () => play(results);
    play(results);
  } catch (error) {
    if (signal.aborted) return;
    toast(error.message.startsWith(file.name) ? error.message : sentence(error.message));
    closeVideo();
  }
}

clip.onloadedmetadata = () => {
  const most = link.state.limits.uploadSeconds;
  if (!Number.isFinite(clip.duration) || clip.duration <= most) return;
  toast(`The page reads at most ${most} seconds. Use “lipdrift recognize” for more.`);
  closeVideo();
};
clip.onloadeddata = () => player.classList.toggle("pictured", clip.videoWidth > 0);
byId("clip-close").onclick = closeVideo;
byId("open-video").onclick = () => chooser.click();
chooser.onchange = () => {
  if (chooser.files.length) openVideo(chooser.files[0]);
  chooser.value = "";
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openVideo(event.dataTransfer.files[0]);
});
