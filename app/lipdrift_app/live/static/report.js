// Training as it happens, and how well the bank did.

import { byId, element, redraw } from "./dom.js";
import { on } from "./events.js";
import { request } from "./link.js";
import { counted, percent } from "./wording.js";

const MOST_PAIRS = 4;
let focusWhenShown = false;

const remark = (text) => element("p", { className: "quiet" }, text);

const figure = (share, text) => element("p", { className: "quiet" }, element("strong", {}, percent(share)), text);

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

function scores(report) {
  if (!report) return [remark("No words are taught now.")];
  const { words, takes, accuracy, look_alikes: pairs, held_out: heldOut, unreadable } = report;
  const parts = [element("h2", { className: "title" }, `Learned ${counted(words, "word")} from ${counted(takes, "take")}`)];
  const figures = [];
  if (accuracy !== null && words > 1) figures.push(figure(accuracy, "right on takes left out of training (cross-validated)"));
  if (heldOut) figures.push(figure(heldOut.accuracy, `right on a held-out sitting: your latest, of ${counted(heldOut.takes, "take")}`));
  if (figures.length) parts.push(element("div", { className: "figures" }, ...figures));
  else parts.push(remark("Accuracy can be measured once two words have two takes each."));
  if (pairs.length) parts.push(lookAlikes(pairs));
  else if (figures.length && !heldOut) parts.push(remark("No two words look alike. Another day may score lower: a refresh will measure that."));
  if (unreadable) parts.push(remark(`${counted(unreadable, "take")} could not be read, and so could not be used.`));
  return parts;
}

on("state", ({ teaching: { training, report, unlearned, undo } }) => {
  byId("unlearned").hidden = training || !unlearned;
  byId("report").hidden = !(training || report || undo);
  byId("training").hidden = !training;
  byId("scores").hidden = byId("report-actions").hidden = training;
  byId("try").hidden = byId("refresh").hidden = !report;
  byId("undo").hidden = !undo;
  byId("undo").textContent = undo === "redo" ? "Redo training" : "Undo training";
  redraw(byId("scores"), report, () => scores(report));
  if (focusWhenShown && training) {
    focusWhenShown = false;
    byId("report").focus();
  }
});
on("taught", () => (focusWhenShown = true));

byId("train").onclick = () => (focusWhenShown = request({ type: "train" }));
byId("undo").onclick = () => (focusWhenShown = request({ type: "undo" }));
