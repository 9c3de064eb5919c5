// The diary's dialog: its switch and its latest entries.

import { configure } from "../changes.js";
import { ask } from "../link.js";
import { state, update, watch } from "../state.js";
import { canTeach, contents } from "../status.js";
import { counted, dayAndClock, nameOfStatus } from "../wording.js";
import { byId, drawOptions, element, redraw, showText } from "./dom.js";

const DAYS = [0, 1, 7, 30];
const KINDS = { accept: "Heard", ask: "Asked about", refuse: "Refused" };

function line(entry) {
  const { time, kind, word, reason, detail, has_attempt: hasAttempt } = entry;
  const named = word && (kind === "refuse" ? `, nearest to “${word}”` : ` “${word}”`);
  const what = element("p", {}, element("strong", {}, KINDS[kind] ?? `Action: ${nameOfStatus(reason).toLowerCase()}`), element("bdi", {}, named));
  const why = element("p", { className: "quiet" }, element("time", {}, dayAndClock(time)), detail && ` · ${detail}`);
  const onclick = () => update({ dialog: { id: "correction", entry } });
  return element("li", { className: kind }, element("div", {}, what, why), hasAttempt ? element("button", { className: "small", onclick }, "Replay") : "");
}

export function drawDiary() {
  const days = contents().settings.diary_days;
  const { entries = [], total = 0 } = state.diary ?? {};
  const choices = [...new Set([...DAYS, days])].sort((one, other) => one - other);
  drawOptions(byId("diary-days"), choices.map((count) => [count, count ? `For ${counted(count, "day")}` : "No"]), `${days}`);
  byId("diary-days").disabled = !canTeach();
  byId("diary-entries").hidden = !state.diary;
  redraw(byId("diary-entries"), entries, () => entries.map(line));
  showText(byId("diary-more"), total > entries.length && `These are the latest ${entries.length} of ${total}. “lipdrift words diary” prints them all.`);
}

const isOpen = () => state.dialog?.id === "diary";

// The page holds the entries only while the dialog is open.
watch(
  () => [isOpen() && canTeach() && contents().settings.diary_days],
  async (days) => {
    const diary = days ? await ask({ type: "diary" }) : null;
    update({ diary: isOpen() ? diary : null });
  },
);

byId("diary-days").onchange = ({ target }) => {
  const days = Number(target.value);
  if (days === 0) update({ dialog: { id: "confirmation", about: "diary" } });
  else configure({ diary_days: days });
};
