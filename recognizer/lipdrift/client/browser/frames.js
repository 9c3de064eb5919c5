// From a tracker's points to the `Landmarks` of recognizer.proto. proto/vectors holds examples.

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
export const POINTS = [
  61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146,
  78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95,
  33, 263,
  168, 6, 197, 195,
];
const LIP_POINTS = 40;
// As the proto asks: the patch's margin in eye distances, and the most pixels to an eye distance.
const MARGIN = 0.15;
const PATCH_SCALE = 64;
/** A request then has about 60 kB, which a server takes in without waiting for room. */
const FRAMES_IN_A_REQUEST = 20;

/**
 * Cut the grey patch around the mouth. Null if the mouth is not wholly in the picture.
 *
 * @param {number[][]} points
 * @param {number[]} sides The picture's width and height.
 * @param {(left: number, top: number, width: number, height: number) => ArrayLike<number>} readRgba
 * @returns {Landmarks | null}
 */
export function cutPatch(points, sides, readRgba) {
  const [left, right] = points.slice(LIP_POINTS);
  const size = Math.hypot(right[0] - left[0], right[1] - left[1]);
  const lips = points.slice(0, LIP_POINTS);
  if (!lips.every((point) => point.every((value, axis) => value >= 0 && value < sides[axis]))) return null;

  const [[x, width], [y, height]] = sides.map((side, axis) => {
    const values = lips.map((point) => point[axis]);
    const start = Math.max(Math.floor(Math.min(...values) - MARGIN * size), 0);
    return [start, Math.min(Math.floor(Math.max(...values) + MARGIN * size) + 1, side) - start];
  });
  // The server refuses a face that is too small to measure, or whose mouth has no width.
  if (Math.min(size, width, height) < 8 || size > 2 * width) return null;

  const rgba = readRgba(x, y, width, height);
  /** @type {(pixel: number) => number} */
  const grey = (pixel) => 0.299 * rgba[4 * pixel] + 0.587 * rgba[4 * pixel + 1] + 0.114 * rgba[4 * pixel + 2];
  const scale = Math.min(PATCH_SCALE / size, 1);
  const [columns, rows] = [width, height].map((length) => coverage(length, Math.ceil(length * scale)));
  const levels = rows.flatMap((down) =>
    columns.map((across) => {
      let level = 0;
      for (const [row, high] of down) {
        for (const [column, wide] of across) level += high * wide * grey(row * width + column);
      }
      return Math.round(level);
    }),
  );
  return { points, box: [x, y, width, height], patch: Uint8Array.from(levels), patchWidth: columns.length };
}

/**
 * For each of `count` cells along `length` pixels, the pixels that it covers and their weights.
 * A canvas could scale the patch too, but each browser does that differently.
 *
 * @param {number} length
 * @param {number} count
 */
function coverage(length, count) {
  const step = length / count;
  return Array.from({ length: count }, (_, cell) => {
    const [start, end] = [cell * step, Math.min((cell + 1) * step, length)];
    const weights = [];
    for (let pixel = Math.floor(start); pixel < end; pixel++) {
      weights.push([pixel, (Math.min(pixel + 1, end) - Math.max(pixel, start)) / step]);
    }
    return weights;
  });
}

/**
 * Encode frames as requests in protobuf's binary form, which is half the size of its JSON.
 *
 * @param {number} number That of the request's field `frames`.
 * @param {Frame[]} frames
 */
export function encodeRequests(number, frames) {
  const requests = [];
  for (let start = 0; start < frames.length; start += FRAMES_IN_A_REQUEST) {
    const encoded = frames.slice(start, start + FRAMES_IN_A_REQUEST).map((frame) => field(1, encodeFrame(frame)));
    requests.push(Uint8Array.from(field(number, encoded.flat())));
  }
  return requests;
}

/** @param {Frame} frame */
function encodeFrame({ time, landmarks }) {
  const timeField = [(1 << 3) | 1, ...bytesOf(Float64Array.of(time))];
  if (!landmarks) return [...timeField, ...field(4, [])];
  const { points, box, patch, patchWidth } = landmarks;
  const content = [
    ...field(1, bytesOf(Float32Array.from(points.flat()))),
    ...field(2, bytesOf(Float32Array.from(box))),
    ...field(3, patch),
    4 << 3,
    ...varint(patchWidth),
  ];
  return [...timeField, ...field(5, content)];
}

/** @type {(number: number, bytes: number[] | Uint8Array) => number[]} */
const field = (number, bytes) => [(number << 3) | 2, ...varint(bytes.length), ...bytes];

/** @type {(value: number) => number[]} */
const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);

/** @type {(numbers: Float32Array | Float64Array) => Uint8Array} */
const bytesOf = (numbers) => new Uint8Array(numbers.buffer);
