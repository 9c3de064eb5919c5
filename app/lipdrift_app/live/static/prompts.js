// The order in which a lesson asks for takes.

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(Math.floor(Math.random() * left.length), 1)[0]);
}

/**
 * Prompts for `wanted`, a list of [word, number of takes], and then for each `background`.
 *
 * Each round holds a word once, in a new order. Were a word's takes recorded together, the bank
 * would learn how the user sat at the time instead of what their lips did.
 */
export function planPrompts(wanted, backgrounds = []) {
  const rounds = Math.max(0, ...wanted.map(([, count]) => count));
  const prompts = [];
  for (let round = 1; round <= rounds; round++) {
    const words = shuffled(wanted.filter(([, count]) => count >= round).map(([word]) => word));
    // The same word twice running would look as if the first take had been missed.
    if (words[0] === prompts.at(-1)?.word) words.push(words.shift());
    prompts.push(...words.map((word) => ({ word, stage: `Round ${round} of ${rounds}` })));
  }
  return [...prompts, ...backgrounds.map((background) => ({ background, stage: "Nearly done" }))];
}
