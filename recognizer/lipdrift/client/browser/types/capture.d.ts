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
export function watchFrames(video: HTMLVideoElement, onFrame: (seconds: number, grab: () => Promise<VideoFrame | ImageBitmap>) => void): () => void;
/** Whether frames come while the tab is hidden. Otherwise they come only as they are painted. */
export const worksHidden: boolean;
