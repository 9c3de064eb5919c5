/**
 * The tracker of the npm package `@mediapipe/face_mesh`.
 *
 * @param {string} folder The address at which your site serves that package's files.
 * @returns {Promise<Tracker>}
 */
export function faceMeshTracker(folder: string): Promise<Tracker>;
/** Turns a camera's pictures into frames for a server. It skips those that it has no time for. */
export class LipCamera {
    /**
     * Ask for the camera, and play it in `video`.
     *
     * @param {HTMLVideoElement} video
     * @param {Tracker} tracker
     * @param {MediaTrackConstraints} [constraints]
     */
    static open(video: HTMLVideoElement, tracker: Tracker, constraints?: MediaTrackConstraints): Promise<LipCamera>;
    /** @param {Tracker} tracker */
    constructor(tracker: Tracker);
    /**
     * Call `onFrame` for each frame from now on.
     *
     * @param {(frame: Frame) => void} onFrame
     * @returns {() => void} A function that stops the calls.
     */
    watch(onFrame: (frame: Frame) => void): () => void;
    /**
     * The frames of the next `seconds`. Leave half a second of rest on each side of a word.
     * It rejects if the camera is closed or lost before then.
     *
     * @param {number} seconds
     * @returns {Promise<Frame[]>}
     */
    record(seconds: number): Promise<Frame[]>;
    /**
     * Track one picture, such as a frame of a video file. Await each before giving the next.
     *
     * @param {number} time
     * @param {VideoFrame | ImageBitmap} picture
     * @returns {Promise<Frame>}
     */
    measure(time: number, picture: VideoFrame | ImageBitmap): Promise<Frame>;
    /** Turn the camera off. */
    close(): void;
    #private;
}
/**
 * Gives the points of MediaPipe's face mesh as shares of the picture, or nothing if it has no face.
 */
export type Tracker = (picture: HTMLCanvasElement) => Promise<{
    x: number;
    y: number;
}[] | undefined>;
import type { Frame } from "./frames.js";
