// The picture: the lips drawn over it, advice, and what covers it when there is no camera.

import { camera, openCamera } from "./camera.js";
import { byId, setText, showText } from "./dom.js";
import { on } from "./events.js";
import { outline } from "./lips.js";

const HINTS = {
  no_face: "No face in view. Look at the camera.",
  dark: "It is too dark. Face a window or a lamp.",
  small: "Your face is small. Move closer.",
  turned: "You are turned away. Face the camera.",
  slow: "Too few frames a second. Add light, or close other programs.",
};

const COVERS = {
  asking: ["Starting the camera", "Allow it if your browser asks. The picture never leaves this computer."],
  denied: ["The camera is blocked", "Allow it from the icon beside the address. Or drop a video on this page instead."],
  missing: ["No camera found", "Plug one in. Or drop a video on this page instead."],
  busy: ["The camera did not start", "Another program may be using it. Close that, or choose another camera."],
};

const video = byId("camera");
const overlay = byId("overlay");
const badge = byId("badge");

/** Cover the picture with a message, or with no arguments uncover it. */
export function cover(title, text) {
  byId("cover").hidden = !title;
  byId("cover-retry").hidden = true;
  setText(byId("cover-title"), title ?? "");
  setText(byId("cover-text"), text ?? "");
}

/** Say what is being done with the picture. `tone` is "idle", "ready" or "active". */
export function showStatus(text, tone) {
  showText(badge, text);
  badge.classList.toggle("idle", tone === "idle");
  byId("stage").classList.toggle("active", tone === "active");
}

function draw({ contour, hint }) {
  const { videoWidth: width, videoHeight: height } = video;
  overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const path = contour ? outline(contour.map(([x, y]) => [x * width, y * height])) : "";
  overlay.firstElementChild.setAttribute("d", path);
  showText(byId("hint"), HINTS[hint]);
}

on("sight", draw);
on("link", () => draw({}));
on("camera", () => {
  draw({});
  cover(...(COVERS[camera.status] ?? []));
  byId("cover-retry").hidden = !["denied", "missing", "busy"].includes(camera.status);
});
byId("cover-retry").onclick = openCamera;
