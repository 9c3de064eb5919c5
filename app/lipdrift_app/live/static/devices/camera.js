// Opening the camera, choosing among cameras, and opening it again after sleep or unplugging.

import { state, update, watch } from "../state.js";
import { callWords, isReader } from "../status.js";
import { sendFrames } from "./frames.js";

const STALLED_SECONDS = 5;
const FAILURES = { NotAllowedError: "denied", SecurityError: "denied", NotFoundError: "missing" };

const video = document.getElementById("camera");
let attempt = 0;
let stalledSeconds = 0;

function release() {
  attempt += 1;
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = null;
}

function closeCamera() {
  release();
  update({ camera: "off", contour: null, hint: null });
}

/** Note which cameras there are, and give the user's choice if it is among them. */
async function listCameras() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  const cameras = devices.filter(({ kind, deviceId }) => kind === "videoinput" && deviceId);
  update({ cameras });
  return cameras.find(({ deviceId }) => deviceId === state.preferences.camera);
}

export async function openCamera() {
  release();
  const mine = attempt;
  if (["on", "off"].includes(state.camera)) update({ camera: "asking", contour: null, hint: null });
  const chosen = await listCameras();
  const wanted = { width: 640, height: 480, frameRate: 30, facingMode: "user", ...(chosen && { deviceId: { exact: chosen.deviceId } }) };
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
    const [track] = stream.getVideoTracks();
    if (mine !== attempt) return track.stop();
    video.srcObject = stream;
    track.onended = openCamera;
    await video.play();
    // Safari names its cameras only once one is open, so the user's choice may appear only now.
    const named = await listCameras();
    if (mine !== attempt) return;
    const cameraId = track.getSettings().deviceId;
    if (named && !chosen && named.deviceId !== cameraId) return openCamera();
    stalledSeconds = 0;
    update({ camera: "on", cameraId });
  } catch (error) {
    if (mine === attempt) update({ camera: FAILURES[error.name] ?? "busy" });
  }
}

// While a video is open, the camera is needed only to hear calls.
watch(
  () => [isReader() && (state.clip === null || callWords().length > 0), state.preferences.camera],
  (wanted) => (wanted ? openCamera() : closeCamera()),
);

navigator.mediaDevices.ondevicechange = () => (["missing", "busy"].includes(state.camera) ? openCamera() : listCameras());

// A browser that cannot report on this permission leaves it to the "Try again" button.
navigator.permissions.query({ name: "camera" }).then(
  (permission) => (permission.onchange = () => state.camera === "denied" && permission.state !== "denied" && openCamera()),
  () => {},
);

sendFrames(video, () => (stalledSeconds = 0));

// After sleep a track can stay "live" and never deliver another frame.
setInterval(() => {
  if (state.camera === "on" && !state.hidden && ++stalledSeconds > STALLED_SECONDS) openCamera();
}, 1000);
