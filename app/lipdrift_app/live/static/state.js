// Everything that the page knows, in one object.
//
// The scripts in this folder and in `devices/` change it, always through `update`. Those in
// `views/` draw it, and keep nothing of their own. `status.js` says what follows from it.

const SETTINGS_KEY = "lipdrift";
const UNFINISHED_KEY = "lipdrift-unfinished";

const stored = () => JSON.parse(localStorage.getItem(SETTINGS_KEY));
const unfinished = JSON.parse(sessionStorage.getItem(UNFINISHED_KEY));

export const state = {
  /** The choices that belong to this browser, remembered between visits. */
  settings: {
    camera: null,
    voice: null,
    aloud: null, // null: speak for any bank but the bundled one
    takes: 5,
    handsFree: true,
    connected: false,
    wake: "", // the wake phrase, if there is one
    lastWake: "", // what it was when it was last switched off
    threshold: null, // null: the bank's own
    ...stored(),
  },

  /** The settings that were changed since the page loaded, which outrank the command line's. */
  chosen: {},

  /** The socket to `lipdrift live`: "connecting", "open", "lost" or "unpaired". */
  link: "connecting",
  /** Its latest description of the `bank`, the `teaching`, `listening`, `actions` and `limits`. */
  server: null,
  /** What it saw in the latest frame, and what remains of a take that is recorded by the clock. */
  contour: null,
  hint: null,
  secondsLeft: null,

  /** "listen" or "teach". */
  view: "listen",
  hidden: document.hidden,
  dragging: false,
  /** The open dialog: the `id` of its element, and what it is about. */
  dialog: null,
  /** A passing message: its `text`, and perhaps an `action` with a `label` and `run`. */
  toast: null,

  /** "asking", "on", "denied", "missing", "busy" or "off". */
  camera: "off",
  /** The cameras to choose from, each with `deviceId` and `label`, and the id of the open one. */
  cameras: [],
  cameraId: null,
  voices: [],

  /** Push-to-talk: "up", "held", or "released" until its result comes. */
  talk: "up",
  /** Whether the lips are moving, and the leading words while they do. */
  moving: false,
  leading: null,
  /** Whether the wake phrase has just been heard, so that commands count. */
  awake: false,
  /** The final results, newest first. `results.js` describes them. */
  transcript: [],
  /** What the card shows: `{result}`, `{heading, note}` for a failure, or null while it waits. */
  card: null,
  /** What became of the latest actions, newest first: each has a `status`, `said`, `detail` and `time`. */
  actionReports: [],
  /** The video that is open in place of the camera. `clip.js` describes it. */
  clip: null,

  /** The lesson under way, which a reload pauses. `lesson.js` describes it. */
  lesson: unfinished?.lesson ? { ...unfinished.lesson, paused: true, reloaded: true } : null,
  /** [word, text] for each phrase that was typed and is not saved yet. */
  unsavedPhrases: unfinished?.unsavedPhrases ?? [],
  /** The teaching store that all of this is about. It is another after "Delete everything". */
  identity: unfinished?.identity ?? "",
  refreshDeclined: false,
};

const watchers = [];
let notifying = false;

/** Change the state, and tell those who watch it. They may change it in turn. */
export function update(changes) {
  Object.assign(state, changes);
  if (notifying) return;
  notifying = true;
  try {
    while (watchers.some((watcher) => watcher()));
  } finally {
    notifying = false;
  }
}

/** Call `react` with the values that `select` lists, at the next update and whenever one changes. */
export function watch(select, react) {
  let seen = null;
  watchers.push(() => {
    const values = select();
    if (seen?.every((value, index) => Object.is(value, values[index]))) return false;
    seen = values;
    react(...values);
    return true;
  });
}

/** Change settings. `chosen` says which of them now outrank the command line. */
export function remember(changes, chosen = { ...state.chosen, ...changes }) {
  // Only the changes are stored, or this tab would take back what was set in another.
  localStorage.setItem(SETTINGS_KEY, JSON.stringify({ ...stored(), ...changes }));
  update({ settings: { ...state.settings, ...changes }, chosen });
}

watch(
  () => [state.lesson, state.unsavedPhrases, state.identity],
  (lesson, unsavedPhrases, identity) =>
    sessionStorage.setItem(UNFINISHED_KEY, JSON.stringify({ lesson, unsavedPhrases, identity })),
);
