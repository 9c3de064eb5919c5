// Numbers and the server's messages, as they are read on the page.

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

export const clock = (time) => new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });

const BACKGROUNDS = { rest: "Rest", talk: "Other talk", correction: "None of my words" };

/** What a take holds: its word, or the kind of thing that it teaches the bank to ignore. */
export const nameOfTake = ({ word, origin }) => word ?? BACKGROUNDS[origin] ?? "Other";
