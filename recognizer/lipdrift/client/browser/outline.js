// The outline of lips that are given as two rings of 20 points, the outer and then the inner.
// The webcam page and the browser client both use this file, so it imports nothing.

const RING = 20;

/**
 * A smooth line through points, which keeps its two ends sharp.
 *
 * @param {number[][]} points
 */
function curve(points) {
  /** @type {(index: number) => number[]} */
  const at = (index) => points[Math.max(0, Math.min(points.length - 1, index))];
  /** @type {(index: number, sign: number) => number[]} */
  const handle = (index, sign) =>
    at(index).map((value, axis) => value + (sign * (at(index + 1)[axis] - at(index - 1)[axis])) / 6);
  return points.slice(1).map((point, index) => `C${handle(index, 1)} ${handle(index + 1, -1)} ${point}`).join("");
}

/**
 * The path of 40 [x, y] points, for SVG or `Path2D`. Each lip is its own curve, so that the
 * corners stay corners.
 *
 * @param {number[][]} points
 * @returns {string}
 */
export function outline(points) {
  return [points.slice(0, RING), points.slice(RING)]
    .map((ring) => `M${ring[0]}${curve(ring.slice(0, RING / 2 + 1))}${curve([...ring.slice(RING / 2), ring[0]])}Z`)
    .join("");
}
