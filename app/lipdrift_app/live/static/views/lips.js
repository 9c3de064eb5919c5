// Replaying lips as a drawing.

import { outline } from "../../client/outline.js";
import { ask } from "../link.js";

const SVG = "http://www.w3.org/2000/svg";
const POINTS = 40;

/** Lips that move as they did in a recording, framed to fit an <svg>. */
export class Replay {
  #times;
  #contours;
  #paths;
  #animation;

  constructor(svg, { times, contours, start, end }) {
    this.#times = times;
    this.#contours = contours.map((flat) => Array.from({ length: POINTS }, (_, i) => flat.slice(2 * i, 2 * i + 2)));
    this.#paths = ["shape", "points"].map((name) => {
      const path = document.createElementNS(SVG, "path");
      path.classList.add(name);
      return path;
    });
    this.start = start ?? times[0];
    this.end = end ?? times.at(-1);
    svg.setAttribute("viewBox", this.#bounds());
    svg.replaceChildren(...this.#paths);
    this.show(this.start);
  }

  #bounds() {
    const points = this.#contours.flat();
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      points.reduce(([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]),
    );
    const margin = 0.14 * (right - left);
    return [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin].join(" ");
  }

  show(time) {
    const points = this.#contours[Math.max(0, this.#times.findLastIndex((other) => other <= time))];
    this.#paths[0].setAttribute("d", outline(points));
    this.#paths[1].setAttribute("d", points.map((point) => `M${point}h0`).join(""));
  }

  /** Play the span with a little on each side. */
  play() {
    const MARGIN = 0.2;
    const from = Math.max(this.#times[0], this.start - MARGIN);
    const began = performance.now();
    const step = () => {
      const time = from + (performance.now() - began) / 1000;
      this.show(time);
      if (time < this.end + MARGIN) this.#animation = requestAnimationFrame(step);
    };
    this.stop();
    step();
  }

  stop() {
    cancelAnimationFrame(this.#animation);
  }
}

/** Draw in `svg` the store's `take` or the diary's `entry` that `source` names. Null if that fails. */
export async function fetchReplay(svg, source) {
  const trace = await ask({ type: "replay", ...source });
  return trace && new Replay(svg, trace);
}

export const lipsPicture = () => {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("lips");
  return svg;
};
