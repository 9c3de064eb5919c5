// Sending the camera's frames to the server, in order, each stamped with its time of capture.

import { watchFrames } from "../../client/capture.js";
import { reserveFrame } from "../link.js";

const encoder = new Worker(new URL("encoder.js", import.meta.url));
let queue = Promise.resolve();

function encode(picture, time) {
  return new Promise((resolve) => {
    encoder.onmessage = ({ data }) => resolve(data);
    encoder.postMessage({ picture, time }, [picture]);
  });
}

/** Send every frame of whichever camera `video` plays, for as long as the page is open. */
export function sendFrames(video, onFrame) {
  watchFrames(video, (time, grab) => {
    onFrame();
    const deliver = reserveFrame();
    if (!deliver) return;
    const grabbed = grab().catch(() => null);
    queue = queue.then(async () => {
      const picture = await grabbed;
      deliver(picture && (await encode(picture, time)));
    });
  });
}
