// Training as it happens, and how well the bank did.

import { ask } from "../link.js";
import { state } from "../state.js";
import { contents } from "../status.js";
import { counted, percent, sentence } from "../wording.js";
import { byId, element, redraw, setText, showText } from "./dom.js";

const MOST_PAIRS = 4;
const HELD_OUT = { takes: "Each take", sittings: "Each whole sitting", people: "Each person" };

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

function scores({ words, accuracy, heard, held_out: heldOut, caveat, look_alikes: pairs, unreadable, warnings }) {
  const parts = [];
  if (accuracy === null || words.length < 2) {
    parts.push(remark("Accuracy can be measured once every word has two takes, and there are two words."));
  } else {
    if (heard !== null) parts.push(figure(heard, "would be heard at the first try"));
    parts.push(figure(accuracy, "had the right word first, whether or not it was sure"));
    parts.push(remark(`${HELD_OUT[heldOut] ?? HELD_OUT.takes} was held out of training in turn, and then tested. ${caveat && sentence(caveat)}`));
  }
  if (pairs.length) parts.push(lookAlikes(pairs));
  if (unreadable.length) parts.push(remark(`${counted(unreadable.length, "take")} could not be read, and so could not be used.`));
  return [...parts, ...warnings.map((text) => element("p", { className: "warning" }, sentence(text)))];
}

/** The state of training in a few words, and the button that would mend it, if any. */
function trainingState() {
  const { training, failure, inUse } = state.server.teaching;
  const { report, stale } = contents();
  if (training) return ["Learning your words…", null];
  if (failure) return ["Not learned", "Try again"];
  if (stale || !report) return ["Saved, not learned yet", "Train now"];
  if (!inUse) return ["Another bank is in use", "Use my words"];
  return [`Learned ${counted(report.words.length, "word")} from ${counted(report.takes, "take")}`, null];
}

export function drawReport() {
  const { training, failure } = state.server.teaching;
  const { words, report } = contents();
  const [heading, remedy] = trainingState();
  byId("training").hidden = !words.some(({ takes }) => takes.length);
  setText(byId("training-state"), heading);
  showText(byId("train"), remedy);
  byId("try").hidden = Boolean(training || remedy);
  byId("training-progress").hidden = !training;
  byId("report").hidden = !(report || failure);
  showText(byId("failure"), failure && `Your takes are saved, but were not learned: ${failure}.`);
  redraw(byId("scores"), report, () => (report ? scores(report) : []));
}

byId("train").onclick = () => ask({ type: "train" });
