/**
 * The path of 40 [x, y] points, for SVG or `Path2D`. Each lip is its own curve, so that the
 * corners stay corners.
 *
 * @param {number[][]} points
 * @returns {string}
 */
export function outline(points: number[][]): string;
