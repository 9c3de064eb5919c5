// Tracks the lips in a camera's pictures, on the device.

import { watchFrames } from "./capture.js";
import { cutPatch, POINTS } from "./frames.js";

/** @import { Frame } from "./frames.js" */

/**
 * Gives the points of MediaPipe's face mesh as shares of the picture, or nothing if it has no face.
 *
 * @typedef {(picture: HTMLCanvasElement) => Promise<{ x: number, y: number }[] | undefined>} Tracker
 */

/** Pictures that may wait for the tracker. More would add delay, and can stall a camera. */
const MOST_WAITING = 3;

/**
 * The tracker of the npm package `@mediapipe/face_mesh`.
 *
 * @param {string} folder The address at which your site serves that package's files.
 * @returns {Promise<Tracker>}
 */
export async function faceMeshTracker(folder) {
  /** @type {(name: string) => string} */
  const locateFile = (name) => `${folder.replace(/\/$/, "")}/${name}`;
  await new Promise((onload, reject) => {
    const src = locateFile("face_mesh.js");
    const onerror = () => reject(new Error(`cannot load ${src}`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  const mesh = new (/** @type {any} */ (globalThis).FaceMesh)({ locateFile });
  // Without refinement, the inner lips run through the teeth and never shut.
  mesh.setOptions({ refineLandmarks: true, useCpuInference: true });
  /** @type {Awaited<ReturnType<Tracker>>} */
  let found;
  mesh.onResults((/** @type {any} */ results) => (found = results.multiFaceLandmarks?.[0]));
  await mesh.initialize();
  return async (image) => {
    found = undefined;
    await mesh.send({ image });
    return found;
  };
}

/** Turns a camera's pictures into frames for a server. It skips those that it has no time for. */
export class LipCamera {
  #tracker;
  #canvas = document.createElement("canvas");
  /** @type {Set<(frame: Frame) => void>} */
  #watchers = new Set();
  #closing = new AbortController();

  /**
   * Ask for the camera, and play it in `video`.
   *
   * @param {HTMLVideoElement} video
   * @param {Tracker} tracker
   * @param {MediaTrackConstraints} [constraints]
   */
  static async open(video, tracker, constraints = { facingMode: "user", width: 640, frameRate: 30 }) {
    const media = await navigator.mediaDevices.getUserMedia({ video: constraints });
    const camera = new LipCamera(tracker);
    const [track] = media.getVideoTracks();
    const stopWatching = camera.#follow(video);
    camera.#closing.signal.addEventListener("abort", () => {
      stopWatching();
      track.stop();
    });
    track.addEventListener("ended", () => camera.close()); // unplugged, or its permission is gone
    Object.assign(video, { srcObject: media, muted: true, playsInline: true });
    try {
      await video.play();
    } catch (error) {
      camera.close();
      throw error;
    }
    return camera;
  }

  /** @param {Tracker} tracker */
  constructor(tracker) {
    this.#tracker = tracker;
  }

  /**
   * Call `onFrame` for each frame from now on.
   *
   * @param {(frame: Frame) => void} onFrame
   * @returns {() => void} A function that stops the calls.
   */
  watch(onFrame) {
    this.#watchers.add(onFrame);
    return () => this.#watchers.delete(onFrame);
  }

  /**
   * The frames of the next `seconds`. Leave half a second of rest on each side of a word.
   * It rejects if the camera is closed or lost before then.
   *
   * @param {number} seconds
   * @returns {Promise<Frame[]>}
   */
  record(seconds) {
    /** @type {Frame[]} */
    const frames = [];
    const { signal } = this.#closing;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const onClose = () => reject(signal.reason);
      signal.addEventListener("abort", onClose);
      const stop = this.watch((frame) => {
        frames.push(frame);
        if (frame.time - frames[0].time < seconds) return;
        stop();
        signal.removeEventListener("abort", onClose);
        resolve(frames);
      });
    });
  }

  /**
   * Track one picture, such as a frame of a video file. Await each before giving the next.
   *
   * @param {number} time
   * @param {VideoFrame | ImageBitmap} picture
   * @returns {Promise<Frame>}
   */
  async measure(time, picture) {
    const canvas = this.#canvas;
    const [width, height] =
      "displayWidth" in picture ? [picture.displayWidth, picture.displayHeight] : [picture.width, picture.height];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
    context.drawImage(picture, 0, 0, width, height);
    const mesh = await this.#tracker(canvas);
    if (!mesh) return { time, landmarks: null };
    const points = POINTS.map((number) => [mesh[number].x * width, mesh[number].y * height]);
    return { time, landmarks: cutPatch(points, [width, height], (...box) => context.getImageData(...box).data) };
  }

  /** Turn the camera off. */
  close() {
    this.#closing.abort(new Error("the camera is off"));
  }

  /** @param {HTMLVideoElement} video */
  #follow(video) {
    let queue = Promise.resolve();
    let waiting = 0;
    return watchFrames(video, (time, grab) => {
      if (waiting >= MOST_WAITING || !this.#watchers.size) return;
      waiting++;
      const grabbed = grab();
      queue = queue
        .then(async () => {
          const picture = await grabbed;
          const frame = await this.measure(time, picture).finally(() => picture.close());
          for (const watcher of [...this.#watchers]) watcher(frame);
        })
        .catch(reportError)
        .finally(() => waiting--);
    });
  }
}
