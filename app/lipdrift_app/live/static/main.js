// Starts the page, switches its two views, and tells the server what the frames are wanted for.

import "./listen.js";
import "./report.js";
import "./words.js";
import { camera, openCamera } from "./camera.js";
import { byId, showText } from "./dom.js";
import { on } from "./events.js";
import { worksHidden } from "./frames.js";
import { lessonRequest } from "./lesson.js";
import { connect, link, send } from "./link.js";
import { settings } from "./settings.js";
import { showStatus } from "./stage.js";
import { enableTalk, talk } from "./talk.js";
import { toast } from "./toast.js";
import { closeVideo } from "./video.js";
import { counted, sentence } from "./wording.js";

let intent = { type: "pause" };
let moving = false;
let countdown = "";
let reachable = true;

const isTeaching = () => location.hash === "#/teach";

function currentIntent() {
  const canSee = link.open && camera.status === "on";
  if (canSee && isTeaching() && !document.hidden) return lessonRequest() ?? { type: "pause" };
  if (canSee && !isTeaching() && link.state.bank.reachable && (worksHidden || !document.hidden)) {
    return { type: "listen", threshold: settings.threshold, handsFree: settings.handsFree };
  }
  return { type: "pause" };
}

function declareIntent() {
  intent = currentIntent();
  moving = false;
  enableTalk(intent.type === "listen" || Boolean(intent.word));
  send(intent);
  drawStatus();
}

function drawStatus() {
  const active = moving || talk.held;
  if (intent.type === "pause") showStatus(link.open && isTeaching() ? "Not recording" : "Paused", "idle");
  else if (intent.type === "record") showStatus(active ? `Recording${countdown}` : "Ready", active ? "active" : "ready");
  else if (active) showStatus("Reading your lips", "active");
  else showStatus(intent.handsFree ? "Listening" : "Hold to talk", intent.handsFree ? "ready" : "idle");
  const title = document.hidden ? `${intent.type === "listen" ? "Listening" : "Paused"} · lipdrift` : "lipdrift";
  if (document.title !== title) document.title = title;
}

function route() {
  const teaching = isTeaching();
  const [listen, teach] = document.querySelectorAll("nav a");
  listen.ariaCurrent = teaching ? null : "page";
  teach.ariaCurrent = teaching ? "page" : null;
  byId("listen").hidden = teaching;
  byId("teach").hidden = !teaching;
  document.body.classList.toggle("teaching", teaching);
  byId("talk-label").textContent = teaching ? "Hold to mark a take" : "Hold to talk";
  if (teaching) closeVideo();
  declareIntent();
}

function drawOutage() {
  const bank = link.state?.bank;
  let text = null;
  if (!link.open) text = "Lost the connection to lipdrift. Is “lipdrift live” still running? Reconnecting…";
  else if (!bank.reachable) text = `Lost the server at ${bank.name}. Reconnecting…`;
  showText(byId("outage"), text);
}

on("state", ({ bank }) => {
  const owner = { bundled: "Bundled digits", personal: "Your bank" }[bank.source] ?? bank.name;
  showText(byId("bank-name"), `${owner} · ${counted(bank.words.length, "word")}`);
  drawOutage();
  if (reachable !== bank.reachable) declareIntent();
  reachable = bank.reachable;
});
on("sight", ({ recording, secondsLeft }) => {
  if (intent.type !== "record") return;
  countdown = secondsLeft ? ` · ${secondsLeft} s` : "";
  moving = Boolean(recording);
  drawStatus();
});
on("activity", ({ kind }) => {
  moving = kind === "speech_begin";
  drawStatus();
});
on("held", () => {
  moving = false;
  drawStatus();
});
on("error", ({ text }) => toast(sentence(text)));
on("link", drawOutage);
on("route", route);
for (const name of ["link", "camera", "intent"]) on(name, declareIntent);
document.addEventListener("visibilitychange", declareIntent);
addEventListener("hashchange", route);

route();
connect();
openCamera();
