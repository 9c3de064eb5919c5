// Fetching the diary while its dialog is open. The page keeps none of it afterwards.

import { addressOf } from "./secret.js";
import { state, update, watch } from "./state.js";
import { canTeach } from "./status.js";
import { toast } from "./toast.js";
import { sentence } from "./wording.js";

const isOpen = () => state.dialog?.id === "diary";

async function fetchDiary() {
  const response = await fetch(addressOf("diary")).catch(() => null);
  if (!response) return; // the page says that the link is lost
  if (!response.ok) return toast(sentence(await response.text()));
  const diary = await response.json();
  if (isOpen()) update({ diary });
}

watch(
  () => [isOpen() && canTeach() && state.server.teaching.settings.diary_days],
  (days) => (days ? fetchDiary() : update({ diary: null })),
);
