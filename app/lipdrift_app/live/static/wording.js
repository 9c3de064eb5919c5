// Numbers and the server's messages, as they are read on the page.

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
