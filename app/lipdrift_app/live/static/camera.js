// Opening the camera, choosing among cameras, and opening it again after sleep or unplugging.
// It emits "camera" whenever `camera.status` changes.

import { byId, element } from "./dom.js";
import { emit } from "./events.js";
import { sendFrames } from "./frames.js";
import { remember, settings } from "./settings.js";

const STALLED_MS = 5000;
const FAILURES = { NotAllowedError: "denied", SecurityError: "denied", NotFoundError: "missing" };

/** `status` is "asking", "on", "denied", "missing", "busy" or "off". */
export const camera = { status: "off" };

const video = byId("camera");
const picker = byId("cameras");
let attempt = 0;
let lastFrame = 0;

function setStatus(status) {
  camera.status = status;
  emit("camera");
}

function release() {
  attempt += 1;
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = null;
}

export function closeCamera() {
  release();
  setStatus("off");
}

export async function openCamera() {
  release();
  const mine = attempt;
  if (["on", "off"].includes(camera.status)) setStatus("asking");
  const wanted = { width: 640, height: 480, frameRate: 30, facingMode: "user" };
  const chosen = (await cameras()).find(({ deviceId }) => deviceId === settings.camera);
  if (chosen) wanted.deviceId = { exact: chosen.deviceId };
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
    if (mine !== attempt) return stream.getTracks().forEach((track) => track.stop());
    video.srcObject = stream;
    stream.getVideoTracks()[0].onended = openCamera;
    await video.play();
    lastFrame = performance.now();
    setStatus("on");
  } catch (error) {
    if (mine === attempt) setStatus(FAILURES[error.name] ?? "busy");
  }
  await fillPicker();
}

async function cameras() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({ kind, deviceId }) => kind === "videoinput" && deviceId);
}

async function fillPicker() {
  const options = (await cameras()).map(({ deviceId, label }, index) =>
    element("option", { value: deviceId }, label || `Camera ${index + 1}`),
  );
  picker.disabled = options.length === 0;
  picker.replaceChildren(...(options.length ? options : [element("option", {}, "None available")]));
  const current = video.srcObject?.getVideoTracks()[0].getSettings().deviceId;
  if (current) picker.value = current;
}

picker.onchange = () => {
  remember({ camera: picker.value });
  if (camera.status !== "off") openCamera();
};

navigator.mediaDevices.ondevicechange = () =>
  ["missing", "busy"].includes(camera.status) ? openCamera() : fillPicker();

sendFrames(video, () => (lastFrame = performance.now()));

// After sleep a track can stay "live" and never deliver another frame.
document.addEventListener("visibilitychange", () => (lastFrame = performance.now()));
setInterval(() => {
  const stalled = performance.now() - lastFrame > STALLED_MS;
  if (camera.status === "on" && stalled && !document.hidden) openCamera();
}, 1000);
