/**
 * Cut the grey patch around the mouth. Null if the mouth is not wholly in the picture.
 *
 * @param {number[][]} points
 * @param {number[]} sides The picture's width and height.
 * @param {(left: number, top: number, width: number, height: number) => ArrayLike<number>} readRgba
 * @returns {Landmarks | null}
 */
export function cutPatch(points: number[][], sides: number[], readRgba: (left: number, top: number, width: number, height: number) => ArrayLike<number>): Landmarks | null;
/**
 * Encode frames as requests in protobuf's binary form, which is half the size of its JSON.
 *
 * @param {number} number That of the request's field `frames`.
 * @param {Frame[]} frames
 */
export function encodeRequests(number: number, frames: Frame[]): Uint8Array<ArrayBuffer>[];
/**
 * @typedef {object} Landmarks
 * @property {number[][]} points 46 of [x, y], in pixels. The first 40 are the lips.
 * @property {number[]} box The left, top, width and height of what the patch shows.
 * @property {Uint8Array} patch Grey levels, row by row.
 * @property {number} patchWidth
 */
/**
 * @typedef {object} Frame
 * @property {number} time In seconds. A camera's frames use the clock of `performance.now()`.
 * @property {Landmarks | null} landmarks Null if no face was seen.
 */
/** MediaPipe's numbers of the outer lips, the inner lips, the eyes' corners and the nose's ridge. */
export const POINTS: number[];
export type Landmarks = {
    /**
     * 46 of [x, y], in pixels. The first 40 are the lips.
     */
    points: number[][];
    /**
     * The left, top, width and height of what the patch shows.
     */
    box: number[];
    /**
     * Grey levels, row by row.
     */
    patch: Uint8Array;
    patchWidth: number;
};
export type Frame = {
    /**
     * In seconds. A camera's frames use the clock of `performance.now()`.
     */
    time: number;
    /**
     * Null if no face was seen.
     */
    landmarks: Landmarks | null;
};
