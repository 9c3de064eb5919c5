// Reading a camera frame by frame, with each frame's time of capture.
// The webcam page and the browser client both use this file, so it imports nothing.

/** Whether frames come while the tab is hidden. Otherwise they come only as they are painted. */
export const worksHidden = "MediaStreamTrackProcessor" in globalThis;

/** A camera's clock that falls this far behind the page's has stood still, as during sleep. */
const CLOCK_JUMP_MS = 2000;

/**
 * Call `onFrame` for each frame of whichever camera `video` plays, now or later.
 *
 * `seconds` is the time of capture on the clock of `performance.now()`, and always rises.
 * To get the picture, call `grab` before `onFrame` returns, and close the picture after use.
 *
 * @param {HTMLVideoElement} video
 * @param {(seconds: number, grab: () => Promise<VideoFrame | ImageBitmap>) => void} onFrame
 * @returns {() => void} A function that stops the calls.
 */
export function watchFrames(video, onFrame) {
  const stopping = new AbortController();
  const { signal } = stopping;
  let latest = 0;

  /** @type {(capturedAt: number, grab: () => Promise<VideoFrame | ImageBitmap>) => void} */
  const offer = (capturedAt, grab) => {
    if (signal.aborted || capturedAt <= latest) return;
    latest = capturedAt;
    onFrame(capturedAt / 1000, grab);
  };

  async function readTrack() {
    const [track] = /** @type {MediaStream} */ (video.srcObject).getVideoTracks();
    // Frames are stamped on the camera's clock. The quickest to arrive ties that to the page's.
    let offset = Infinity;
    // @ts-ignore TypeScript does not know this class yet.
    for await (const frame of new MediaStreamTrackProcessor({ track }).readable) {
      const stamp = frame.timestamp / 1000;
      const difference = performance.now() - stamp;
      if (difference < offset || difference > offset + CLOCK_JUMP_MS) offset = difference;
      offer(stamp + offset, async () => frame.clone());
      frame.close();
      if (signal.aborted) break;
    }
  }

  function readPainted() {
    video.requestVideoFrameCallback((now, { captureTime }) => {
      if (!signal.aborted) readPainted();
      offer(captureTime ?? now, () => createImageBitmap(video));
    });
  }

  if (worksHidden) {
    video.addEventListener("loadedmetadata", readTrack, { signal });
    if (video.readyState >= video.HAVE_METADATA) readTrack();
  } else {
    readPainted();
  }
  return () => stopping.abort();
}
