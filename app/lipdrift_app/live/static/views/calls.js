// The banner of calls that nobody has cleared.

import { clearCalls } from "../calls.js";
import { state } from "../state.js";
import { phraseFor } from "../status.js";
import { clock } from "../wording.js";
import { byId, element, redraw } from "./dom.js";

export function drawCalls() {
  // A call that is repeated takes up one line, with the time since which it has waited.
  const firsts = state.calls.filter((call) => state.calls.find(({ word }) => word === call.word) === call);
  const lines = firsts.map(({ word, time }) => [phraseFor(word), clock(1000 * time)]);
  const banner = byId("call");
  banner.hidden = lines.length === 0;
  redraw(byId("call-words"), lines, () => lines.map(([text, since]) => element("li", {}, element("bdi", {}, text), element("time", {}, since))));
  // An open dialog covers all that is outside it.
  const parent = state.dialog ? byId(state.dialog.id) : document.body;
  if (banner.parentNode.parentNode !== parent) parent.prepend(banner.parentNode);
}

byId("clear-calls").onclick = clearCalls;
