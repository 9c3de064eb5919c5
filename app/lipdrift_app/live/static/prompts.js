// What a lesson asks for, and in what order. A prompt names a `wordId`, or a kind of `background`.

// A bank that has seen one pose reads only that pose. A word's nth take is asked for in the nth
// pose, so every word gets the same ones and no pose can give a word away.
const POSES = [
  "Face the camera",
  "Turn your head a little to the left",
  "Turn your head a little to the right",
  "Lift your chin a little",
  "Lower your chin a little",
  "Tilt your head a little to the left",
  "Tilt your head a little to the right",
  "Lean back a little",
];

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(Math.floor(Math.random() * left.length), 1)[0]);
}

/**
 * Prompts for `words`, each of which gets `wanted(takes)` more takes, and then for each background.
 *
 * Each round holds a word once, in a new order. Were a word's takes recorded together, the bank
 * would learn how the user sat at the time instead of what their lips did.
 */
export function planPrompts(words, wanted, backgrounds = []) {
  const rounds = Math.max(0, ...words.map(({ takes }) => wanted(takes.length)));
  const prompts = [];
  for (let round = 0; round < rounds; round++) {
    const due = shuffled(words.filter(({ takes }) => wanted(takes.length) > round));
    // The same word twice running would look as if the first take had been missed.
    if (due[0].id === prompts.at(-1)?.wordId) due.push(due.shift());
    const stage = `Round ${round + 1} of ${rounds}`;
    prompts.push(...due.map(({ id, takes }) => ({ wordId: id, stage, pose: POSES[(takes.length + round) % POSES.length] })));
  }
  return [...prompts, ...backgrounds.map((background) => ({ background, stage: "Nearly done" }))];
}

/** The prompts that bring every word up to `count` takes, with rest and talk if they are lacking. */
export function missingPrompts({ words, background }, count) {
  const isLacking = (kind) => !background.some(({ origin }) => origin === kind);
  const backgrounds = words.length ? ["rest", "talk"].filter(isLacking) : [];
  return planPrompts(words, (has) => count - has, backgrounds);
}

/** One more take of each word that has any, and of rest. */
export const refresherPrompts = ({ words }) => planPrompts(words, (has) => Math.min(has, 1), ["rest"]);
