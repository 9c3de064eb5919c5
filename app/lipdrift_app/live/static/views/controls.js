// The controls under the picture.

import { openClip } from "../clip.js";
import { remember, state, update } from "../state.js";
import { bankWords, canHold, runsTogether, speaksAloud, wakeIsUnknown, wakePhrase } from "../status.js";
import { press, release } from "../talk.js";
import { percent } from "../wording.js";
import { byId, drawOptions, isOutdated, setText, showText } from "./dom.js";

const holdButtons = document.querySelectorAll(".talk");
const slider = byId("sensitivity");
const chooser = byId("video-file");

function showThreshold(threshold) {
  slider.ariaValueText = threshold === null ? null : `accepts ${percent(threshold)} and up`;
  setText(byId("threshold"), slider.ariaValueText ?? "");
}

function drawSensitivity() {
  const { settings, server } = state;
  const threshold = settings.threshold ?? server?.bank[settings.handsFree ? "handsFreeThreshold" : "threshold"] ?? null;
  // Not at every drawing, which would pull the slider from under a finger.
  if (!isOutdated(slider, threshold)) return;
  slider.value = 100 - 100 * (threshold ?? 0.5);
  showThreshold(threshold);
}

function drawWake() {
  const phrase = wakePhrase();
  byId("wake").checked = phrase !== "";
  byId("wake").disabled = !phrase && bankWords().length < 2;
  byId("wake-phrase").hidden = !phrase;
  drawOptions(byId("wake-phrase"), [...new Set([...bankWords(), phrase || bankWords()[0]])].map((word) => [word, word]), phrase);
  const isUnknown = wakeIsUnknown() && bankWords().length > 0;
  showText(byId("wake-unknown"), isUnknown && `The wake phrase “${phrase}” is not one of its words, so it reads only while you hold the key. Teach that phrase, or choose another.`);
}

function drawCameras() {
  const { cameras, cameraId } = state;
  const options = cameras.map(({ deviceId, label }, index) => [deviceId, label || `Camera ${index + 1}`]);
  byId("cameras").disabled = options.length === 0;
  const chosen = [state.settings.camera, cameraId, options[0]?.[0]].find((id) => options.some(([other]) => other === id));
  drawOptions(byId("cameras"), options.length ? options : [["", "No camera"]], chosen ?? "");
}

export function drawControls() {
  for (const button of holdButtons) {
    button.disabled = !canHold();
    button.ariaPressed = state.talk === "held";
  }
  byId("hands-free").checked = state.settings.handsFree;
  byId("aloud").checked = speaksAloud();
  byId("connected").checked = runsTogether();
  byId("open-phrases").disabled = bankWords().length === 0;
  drawSensitivity();
  drawWake();
  drawCameras();
}

for (const button of holdButtons) {
  button.onpointerdown = ({ pointerId }) => {
    button.setPointerCapture(pointerId);
    press();
  };
  button.onlostpointercapture = release;
  button.oncontextmenu = (event) => event.preventDefault();
  // Enter, a switch or a screen reader can click but not hold: one click starts, the next ends.
  button.onclick = ({ detail }) => detail === 0 && (state.talk === "held" ? release() : press());
}
slider.oninput = () => showThreshold((100 - slider.value) / 100);
slider.onchange = () => remember({ threshold: (100 - slider.value) / 100 });
byId("hands-free").onchange = ({ target }) => remember({ handsFree: target.checked });
byId("aloud").onchange = ({ target }) => remember({ aloud: target.checked });
byId("connected").onchange = ({ target }) => remember({ connected: target.checked });
byId("wake").onchange = ({ target }) => {
  const earlier = [state.settings.lastWake, state.server.listening.wake].find((word) => bankWords().includes(word));
  remember(target.checked ? { wake: earlier ?? bankWords()[0] } : { wake: "", lastWake: wakePhrase() });
};
byId("wake-phrase").onchange = ({ target }) => remember({ wake: target.value });
byId("cameras").onchange = ({ target }) => remember({ camera: target.value });
byId("open-phrases").onclick = () => update({ dialog: { id: "phrases" } });
byId("open-video").onclick = () => chooser.click();
chooser.onchange = () => {
  if (chooser.files.length) openClip(chooser.files[0]);
  chooser.value = "";
};
