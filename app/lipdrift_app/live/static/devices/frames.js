// Sending the camera's frames to the server, in order, each stamped with its time of capture.

import { reserveFrame } from "../link.js";
import { worksHidden } from "../status.js";

const CLOCK_JUMP_MS = 2000;

const encoder = new Worker(new URL("encoder.js", import.meta.url));
let queue = Promise.resolve();
let latest = 0;

function encode(picture, time) {
  return new Promise((resolve) => {
    encoder.onmessage = ({ data }) => resolve(data);
    encoder.postMessage({ picture, time }, [picture]);
  });
}

function offer(capturedAt, grab) {
  const deliver = capturedAt > latest && reserveFrame();
  if (!deliver) return;
  latest = capturedAt;
  const grabbed = grab().catch(() => null);
  queue = queue.then(async () => {
    const picture = await grabbed;
    deliver(picture && (await encode(picture, capturedAt / 1000)));
  });
}

async function readTrack(track, onFrame) {
  // Frames are stamped on the camera's clock. The quickest to arrive ties that to the page's.
  let offset = Infinity;
  for await (const frame of new MediaStreamTrackProcessor({ track }).readable) {
    const stamp = frame.timestamp / 1000;
    const difference = performance.now() - stamp;
    if (difference < offset || difference > offset + CLOCK_JUMP_MS) offset = difference;
    onFrame();
    offer(stamp + offset, async () => frame.clone());
    frame.close();
  }
}

function readPainted(video, onFrame) {
  video.requestVideoFrameCallback((now, { captureTime }) => {
    readPainted(video, onFrame);
    onFrame();
    offer(captureTime ?? now, () => createImageBitmap(video));
  });
}

/** Send every frame of whichever camera `video` plays, for as long as the page is open. */
export function sendFrames(video, onFrame) {
  if (worksHidden) video.onloadedmetadata = () => readTrack(video.srcObject.getVideoTracks()[0], onFrame);
  else readPainted(video, onFrame);
}
