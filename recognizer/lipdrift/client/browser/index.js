// The browser's client of `lipdrift serve --web-port`. docs/browser.md shows how to use it.

export { ServerError } from "./call.js";
export { faceMeshTracker, LipCamera } from "./camera.js";
export { Client } from "./client.js";
export { outline } from "./outline.js";

/** @typedef {import("./camera.js").Tracker} Tracker */
/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./stream.js").Listeners} Listeners */
/** @typedef {import("./stream.js").Options} Options */
/** @typedef {import("./stream.js").Result} Result */
/** @typedef {import("./stream.js").Stream} Stream */
