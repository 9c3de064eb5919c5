// Training as it happens, and how well the bank did.

import { ask } from "../link.js";
import { state } from "../state.js";
import { counted, percent, sentence } from "../wording.js";
import { byId, element, redraw, setText } from "./dom.js";

const MOST_PAIRS = 4;
const HELD_OUT = {
  takes: "right on takes that were held out of training in turn (cross-validated)",
  sittings: "right on whole sittings that were held out of training in turn (cross-validated)",
  people: "right on people who were held out of training in turn (cross-validated)",
};

const remark = (text) => element("p", { className: "quiet" }, text);

const figure = (share, text) => element("p", { className: "figure" }, element("strong", {}, percent(share)), text);

function lookAlikes(pairs) {
  const rows = pairs.slice(0, MOST_PAIRS).map(([one, other, share]) =>
    element(
      "li",
      {},
      element("span", {}, element("bdi", {}, one), " and ", element("bdi", {}, other)),
      element("span", { className: "quiet" }, `${percent(share)} confused`),
    ),
  );
  const advice = remark("Record more takes of them, or make one a longer phrase.");
  return element("div", { className: "look-alikes" }, element("h3", {}, "These look alike"), element("ul", {}, ...rows), advice);
}

function scores({ words, takes, accuracy, look_alikes: pairs, heldOutBy, caveat, unreadable }) {
  const parts = [element("h2", { className: "title" }, `Learned ${counted(words, "word")} from ${counted(takes, "take")}`)];
  if (accuracy === null || words < 2) {
    parts.push(remark("Accuracy can be measured once two words have two takes each."));
  } else {
    parts.push(figure(accuracy, HELD_OUT[heldOutBy] ?? HELD_OUT.takes));
    if (caveat) parts.push(remark(sentence(caveat)));
  }
  if (pairs.length) parts.push(lookAlikes(pairs));
  if (unreadable) parts.push(remark(`${counted(unreadable, "take")} could not be read, and so could not be used.`));
  return parts;
}

export function drawReport() {
  const { training, report, unlearned, failure, inUse } = state.server.teaching;
  const isBehind = unlearned || Boolean(failure);
  byId("unlearned").hidden = training || !(isBehind || (report && !inUse));
  const waiting = unlearned ? "Your latest changes are saved, but not learned yet." : "It is listening with another bank than yours.";
  setText(byId("unlearned-text"), failure ? `Your takes are saved, but were not learned: ${failure}.` : waiting);
  setText(byId("train"), isBehind ? "Train now" : "Use my words");
  byId("report").hidden = !(training || (report && !unlearned));
  byId("training").hidden = !training;
  byId("scores").hidden = byId("report-actions").hidden = training;
  redraw(byId("scores"), report, () => (report ? scores(report) : []));
}

byId("train").onclick = () => ask({ type: "train" });
