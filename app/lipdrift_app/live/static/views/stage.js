// The picture: the lips drawn over it, advice, a video in its place, or why there is none.

import { outline } from "../../client/outline.js";
import { closeClip, playAgain, refuseClip } from "../clip.js";
import { openCamera } from "../devices/camera.js";
import { send } from "../link.js";
import { state, update } from "../state.js";
import { callWords, intent, isAsleep, isHandsFree, isReader, wakePhrase } from "../status.js";
import { sentence } from "../wording.js";
import { byId, isOutdated, setText, showText } from "./dom.js";
import { Replay } from "./lips.js";

/** Why there is no picture: a state of this page's camera, or what is known of another page's. */
const COVERS = {
  asking: ["Starting the camera", "Allow it if your browser asks. The picture goes to your own lipdrift alone, and is never stored."],
  denied: ["The camera is blocked", "Allow it from the icon beside the address. Or open a video instead."],
  missing: ["No camera found", "Plug one in. Or open a video instead."],
  busy: ["The camera did not start", "Another program may be using it. Close that, or choose another camera."],
  elsewhere: ["Another page has the camera", "It sees a face. lipdrift reads one camera, so that nobody else is taken for the person."],
  no_face: ["No face is in view", "The page that has the camera sees nobody, so nothing can be heard. Check where that camera points."],
  nowhere: ["Nobody is being heard", "The page that has the camera is closed, or sends no picture. Check that page, or use this camera."],
  unknown: ["Not connected", "This page cannot tell whether anybody is being heard."],
};

const video = byId("clip");
let replay = null;

export function drawContour(contour) {
  const { videoWidth: width, videoHeight: height } = byId("camera");
  const overlay = byId("overlay");
  overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
  overlay.firstElementChild.setAttribute("d", contour ? outline(contour.map(([x, y]) => [x * width, y * height])) : "");
}

/** What is being done with the picture, and the tone of that: "idle", "ready" or "active". */
function badge() {
  const { type } = intent();
  const { held, moving, secondsLeft } = state;
  if (type === "pause") return [state.link === "open" && state.view === "teach" ? "Not recording" : "Paused", "idle"];
  if (type === "record") return moving || held ? [`Recording${secondsLeft ? ` · ${secondsLeft} s` : ""}`, "active"] : ["Ready", "ready"];
  if (held) return ["Reading your lips", "active"];
  if (isAsleep()) return [`Asleep until “${wakePhrase()}”`, "idle"];
  if (!isHandsFree()) return callWords().length ? ["Listening only for calls", "idle"] : ["Hold to talk", "idle"];
  if (wakePhrase()) return ["Awake", "active"];
  return moving ? ["Reading your lips", "active"] : ["Listening", "ready"];
}

function cover() {
  const { clip, camera } = state;
  if (clip?.phase === "reading") return ["Reading the lips…", clip.file.name];
  if (clip?.phase === "waiting") return ["Waiting for the server", `${clip.file.name} will be read as soon as it answers.`];
  const elsewhere = state.link === "open" ? state.server.filming : "unknown";
  return (!clip && COVERS[isReader() ? camera : elsewhere]) || [];
}

function drawPlayer() {
  const { file, trace, plays, phase } = state.clip ?? {};
  byId("player").hidden = phase !== "read";
  setText(byId("clip-name"), file?.name ?? "");
  if (isOutdated(video, file)) {
    URL.revokeObjectURL(video.src);
    byId("player").classList.remove("pictured");
    if (file) video.src = URL.createObjectURL(file);
    else video.removeAttribute("src");
    video.load();
  }
  if (!isOutdated(byId("clip-lips"), file, plays)) return;
  replay?.stop();
  byId("clip-lips").replaceChildren();
  replay = plays ? new Replay(byId("clip-lips"), { ...trace, start: 0 }) : null;
  if (!replay) return;
  replay.play();
  video.currentTime = 0;
  // A browser plays fewer formats than the server reads. The drawn lips then fill the stage.
  video.play().catch(() => {});
}

export function drawStage() {
  const { clip, camera, hint } = state;
  const [title = "", text = ""] = cover();
  byId("cover").hidden = !title;
  setText(byId("cover-title"), title);
  setText(byId("cover-text"), text);
  byId("cover-retry").hidden = clip !== null || !isReader() || camera === "asking";
  byId("use-camera").hidden = clip !== null || isReader() || state.link !== "open";
  byId("cover-cancel").hidden = clip === null;
  const [status, tone] = badge();
  byId("new-face").hidden = !(hint && state.otherFace && !clip);
  showText(byId("badge"), !title && !clip && byId("new-face").hidden && status);
  byId("stage").dataset.tone = tone;
  // Where a video has no result, the card gives the reason.
  const advice = clip ? state.card?.result && clip.hint : hint;
  showText(byId("hint"), !title && advice && sentence(advice));
  drawPlayer();
}

video.onloadedmetadata = () => {
  const most = state.server?.limits.uploadSeconds;
  if (!state.clip || !Number.isFinite(video.duration) || !(video.duration > most)) return;
  refuseClip(`${state.clip.file.name}: the page reads at most ${most} seconds. Use “lipdrift recognize” for more.`);
};
video.onloadeddata = () => byId("player").classList.toggle("pictured", video.videoWidth > 0);
byId("new-face").onclick = () => send({ type: "new_face" });
byId("use-camera").onclick = () => update({ dialog: { id: "confirmation", about: "camera" } });
byId("cover-retry").onclick = openCamera;
byId("cover-cancel").onclick = byId("clip-close").onclick = closeClip;
byId("clip-again").onclick = playAgain;
