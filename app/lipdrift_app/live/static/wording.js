// Numbers and the server's messages, as they are read on the page.

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

/** The lines of a text that are not blank. */
export const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

export const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });

export const dayAndClock = (time) => new Date(time).toLocaleString([], { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

const ACTION_STATUSES = { done: "Done", failed: "Failed", dry_run: "Dry run", confirm: "Confirm", incomplete: "Unfinished", retrying: "Retrying" };

export const nameOfStatus = (status) => ACTION_STATUSES[status] ?? "Not done";

const BACKGROUNDS = { rest: "Rest", talk: "Other talk", correction: "None of my words" };

/** What a take holds: its word, or the kind of thing that it teaches the bank to ignore. */
export const nameOfTake = ({ word, origin }) => (word && word !== "_background" ? word : (BACKGROUNDS[origin] ?? "Other"));
