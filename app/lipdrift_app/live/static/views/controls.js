// The controls under the picture.

import { configure } from "../changes.js";
import { openClip } from "../clip.js";
import { remember, state, update } from "../state.js";
import { bankWords, canHold, canTeach, isReader, speaksAloud, thresholdAt, wakeIsUnknown, wakePhrase } from "../status.js";
import { press, release } from "../talk.js";
import { percent } from "../wording.js";
import { byId, drawOptions, isOutdated, onFileChosen, setText, showText } from "./dom.js";

const holdButtons = document.querySelectorAll(".talk");
const slider = byId("sensitivity");

function showThreshold(sensitivity) {
  const isKnown = bankWords().length > 0;
  slider.ariaValueText = isKnown ? `${sensitivity === 0 ? "normal, " : ""}accepts ${percent(thresholdAt(sensitivity))} and up` : null;
  setText(byId("threshold"), slider.ariaValueText ?? "");
}

function drawSensitivity() {
  const { sensitivity } = state.preferences;
  // Not at every drawing, which would pull the slider from under a finger.
  if (!isOutdated(slider, sensitivity, state.server && thresholdAt(0))) return;
  slider.value = sensitivity;
  showThreshold(sensitivity);
}

function drawWake() {
  const phrase = wakePhrase();
  const words = [...new Set([...bankWords(), phrase])].filter(Boolean);
  drawOptions(byId("wake-phrase"), [["", "None"], ...words.map((word) => [word, word])], phrase);
  byId("wake-phrase").disabled = !canTeach() || (!phrase && words.length < 2);
  const isUnknown = wakeIsUnknown() && bankWords().length > 0;
  showText(byId("wake-unknown"), isUnknown && `The wake phrase “${phrase}” is not one of its words, so hands-free listening is off. Teach that phrase, or choose another.`);
}

function drawCameras() {
  const { cameras, cameraId } = state;
  const options = cameras.map(({ deviceId, label }, index) => [deviceId, label || `Camera ${index + 1}`]);
  byId("cameras").disabled = options.length === 0;
  const chosen = [state.preferences.camera, cameraId, options[0]?.[0]].find((id) => options.some(([other]) => other === id));
  drawOptions(byId("cameras"), options.length ? options : [["", "No camera"]], chosen ?? "");
}

export function drawControls() {
  for (const button of holdButtons) {
    button.disabled = !canHold();
    button.ariaPressed = state.held;
  }
  byId("own-controls").hidden = !state.server || isReader();
  byId("hands-free").checked = state.preferences.handsFree;
  byId("aloud").checked = speaksAloud();
  byId("connected").checked = state.preferences.connected;
  for (const id of ["phrases", "sentences", "diary"]) byId(`open-${id}`).disabled = !state.server;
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
  button.onclick = ({ detail }) => detail === 0 && (state.held ? release() : press());
}
slider.oninput = () => showThreshold(slider.valueAsNumber);
slider.onchange = () => remember({ sensitivity: slider.valueAsNumber });
byId("hands-free").onchange = ({ target }) => remember({ handsFree: target.checked });
byId("aloud").onchange = ({ target }) => remember({ aloud: target.checked });
byId("connected").onchange = ({ target }) => remember({ connected: target.checked });
byId("wake-phrase").onchange = ({ target }) => configure({ wake: target.value });
byId("cameras").onchange = ({ target }) => remember({ camera: target.value });
for (const id of ["phrases", "sentences", "diary"]) byId(`open-${id}`).onclick = () => update({ dialog: { id } });
onFileChosen(byId("open-video"), byId("video-file"), openClip);
