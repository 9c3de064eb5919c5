// The WebSocket to `lipdrift live`. It reconnects by itself, and emits "link" when it opens or drops.

import { emit } from "./events.js";
import { toast } from "./toast.js";

const RETRY_MS = 1000;
const SILENCE_MS = 15000;
const MOST_UNANSWERED = 3;

export const link = { open: false, state: null };

let socket;
let unanswered = 0;
let waitingSince = 0;

export function connect() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onclose = drop;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "state") link.state = message;
    if (message.type === "sight") {
      unanswered -= 1;
      waitingSince = performance.now();
    }
    const opening = !link.open;
    link.open = true;
    emit(message.type, message);
    if (opening) emit("link");
  };
}

function drop() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  link.open = false;
  unanswered = 0;
  emit("link");
  setTimeout(connect, RETRY_MS);
}

/** Send something that is sent again anyway when the link returns. */
export function send(message) {
  if (link.open) socket.send(JSON.stringify(message));
}

/** Send something that the user asked for, or tell them that it could not be done. */
export function request(message) {
  if (link.open) send(message);
  else toast("That was not done: lipdrift is not connected.");
  return link.open;
}

/**
 * Make room for one frame, and return the function that sends it. Return null when the server is
 * behind: the frame is then dropped before any work is spent on it, and delay cannot build up.
 */
export function reserveFrame() {
  if (!link.open) return null;
  if (unanswered === 0) waitingSince = performance.now();
  if (unanswered >= MOST_UNANSWERED) {
    // After sleep a socket can look open and be dead.
    if (performance.now() - waitingSince > SILENCE_MS) drop();
    return null;
  }
  unanswered += 1;
  const reserved = socket;
  return (packet) => {
    if (reserved.readyState !== WebSocket.OPEN) return;
    if (packet) reserved.send(packet);
    else unanswered -= 1;
  };
}
