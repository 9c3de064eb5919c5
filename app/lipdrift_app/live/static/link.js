// The WebSocket to `lipdrift live`. It reconnects by itself.

import { addressOf, browserName } from "./secret.js";
import { state, update } from "./state.js";
import { toast } from "./toast.js";
import { sentence } from "./wording.js";

const RETRY_MS = 1000;
const PING_MS = 2000;
const MOST_SILENT_PINGS = 6;

const handlers = new EventTarget();
const awaited = new Map();
let socket = null;
let requests = 0;
let silentPings = 0;
let unansweredFrames = 0;

/** Handle the server's messages of one type. */
export function on(type, handle) {
  handlers.addEventListener(type, ({ detail }) => handle(detail));
}

export function connect() {
  socket = new WebSocket(addressOf("socket", { browser: browserName }).replace("http", "ws"));
  socket.onclose = drop;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    silentPings = 0;
    handlers.dispatchEvent(new CustomEvent(message.type, { detail: message }));
  };
}

async function drop() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  silentPings = unansweredFrames = 0;
  if (state.link !== "unpaired") update({ link: "lost", contour: null, hint: null });
  if (awaited.size) toast("The connection was lost, so your last change may not have been made.");
  for (const request of awaited.keys()) answer(request, null);
  setTimeout(connect, RETRY_MS);
  // A socket does not say why it was refused.
  const response = await fetch(addressOf("./"), { method: "HEAD", signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
  if (response?.status === 403 && state.link === "lost") update({ link: "unpaired" });
}

function answer(request, reply) {
  awaited.get(request)?.(reply);
  awaited.delete(request);
}

/** Send something that is sent again anyway when the link returns. */
export function send(message) {
  if (state.link === "open") socket.send(JSON.stringify(message));
}

/** Send a request and return the server's reply. If it fails, tell the user why and return null. */
export async function ask(message) {
  if (state.link !== "open") {
    toast("That was not done: lipdrift is not connected.");
    return null;
  }
  const request = ++requests;
  send({ ...message, request });
  return new Promise((resolve) => awaited.set(request, resolve));
}

/**
 * Make room for one frame, and return the function that sends it. Return null when the server is
 * behind: the frame is then dropped before any work is spent on it, and delay cannot build up.
 */
export function reserveFrame() {
  if (state.link !== "open" || unansweredFrames >= state.server.limits.framesInFlight) return null;
  unansweredFrames += 1;
  const reserved = socket;
  return (packet) => {
    if (reserved !== socket) return;
    if (packet) socket.send(packet);
    else unansweredFrames -= 1;
  };
}

on("state", (server) => update({ link: "open", server }));
on("tracked", ({ time, contour, hint, otherFace, secondsLeft }) => {
  unansweredFrames -= 1;
  // A picture that was bad, or a repeat of the last, has no time and changes nothing.
  if (time !== undefined) update({ contour, hint, otherFace, secondsLeft });
});
on("done", (reply) => answer(reply.request, reply));
on("error", ({ request, text }) => {
  toast(sentence(text));
  answer(request, null);
});

// A socket can look open and be dead. Silence is counted in pings, so that sleep is not silence.
setInterval(() => {
  if (!socket) return;
  if (++silentPings > MOST_SILENT_PINGS) drop();
  else send({ type: "ping" });
}, PING_MS);
