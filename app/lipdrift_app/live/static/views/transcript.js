// The running record of what was said, newest first.

import { say } from "../devices/voice.js";
import { state, update } from "../state.js";
import { phraseFor, phrases } from "../status.js";
import { toast } from "../toast.js";
import { clock, percent } from "../wording.js";
import { byId, element, isOutdated, refill } from "./dom.js";

const list = byId("transcript");

function line({ word, outcome, alternatives, confidence, amended, time }) {
  const missed = outcome === "ask" && !amended ? `asked about “${alternatives[0].word}”` : "not sure";
  const sayAgain = { dir: "auto", title: "Say it again", onclick: () => say(phraseFor(word), { asked: true }) };
  return element(
    "li",
    { className: word === null ? "unsure" : "" },
    element("time", { className: "quiet" }, clock(time)),
    word === null ? element("span", {}, missed) : element("button", sayAgain, phraseFor(word)),
    element("span", { className: "quiet" }, amended ?? (word === null ? "" : percent(confidence))),
  );
}

export function drawTranscript() {
  const { transcript } = state;
  byId("copy").disabled = byId("clear").disabled = transcript.length === 0;
  if (isOutdated(list, transcript, JSON.stringify([...phrases()]))) refill(list, transcript.map(line));
}

byId("clear").onclick = () => update({ transcript: [] });
byId("copy").onclick = () => {
  const lines = state.transcript.filter(({ word }) => word !== null).map(({ word }) => phraseFor(word));
  navigator.clipboard.writeText(lines.reverse().join("\n")).then(
    () => toast("Copied."),
    () => toast("The browser did not allow copying."),
  );
};
