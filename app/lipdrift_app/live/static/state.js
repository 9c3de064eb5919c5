// Everything that the page knows, in one object.
//
// The scripts in this folder and in `devices/` change it, always through `update`. Those in
// `views/` draw it, and keep nothing of their own. `status.js` says what follows from it.

const PREFERENCES_KEY = "lipdrift";
const TAB_KEY = "lipdrift-unfinished";
/** The parts of the state that outlast a reload of this tab. */
const KEPT_BY_THE_TAB = ["storeId", "lesson", "unsaved", "newWord", "calls", "message"];

const storedPreferences = () => JSON.parse(localStorage.getItem(PREFERENCES_KEY));

/** All that is about one person's words, as it is before anything is said and after an erase. */
export const NOTHING_SAID = {
  /** The final results, newest first. `results.js` describes them. */
  transcript: [],
  /** What the card shows: `{result}`, `{heading, note}` for a failure, or null while it waits. */
  card: null,
  /** The calls that nobody has cleared, each with an `id`, a `word` and a `time`. */
  calls: [],
  /** The message bar: its `parts`, each with an `id` and a `word`, and whether it was `spoken`. */
  message: { parts: [], spoken: false },
  /** The server's offer of a refresh, until it is taken or declined. */
  refreshOffer: null,
  /** The video that is open in place of the camera. `clip.js` describes it. */
  clip: null,
  /** The lesson under way. `lesson.js` describes it. */
  lesson: null,
  /** The requests for text that was typed and is not saved yet. See `changes.js`. */
  unsaved: [],
  /** What is in the field for a new word. */
  newWord: "",
  /** The open dialog: the `id` of its element, and what it is about. */
  dialog: null,
  /** The diary's latest entries, while its dialog is open. */
  diary: null,
  /** A passing message: its `text`, and perhaps an `action` with a `label` and `run`. */
  toast: null,
};

export const state = {
  /** The choices that belong to this browser. Those that name a word are in the person's store. */
  preferences: {
    camera: null,
    voice: null,
    aloud: null, // null: speak for any bank but the bundled one
    takes: 5,
    handsFree: true,
    connected: false,
    sensitivity: 0, // steps from the bank's own threshold
    ...storedPreferences(),
  },

  /** The socket to `lipdrift live`: "connecting", "open", "lost" or "unpaired". */
  link: "connecting",
  /** Its latest `state` message, which `shared.py` puts together. */
  server: null,
  /** The teaching store that the page is about. It is another after an erase or an import. */
  storeId: "",
  /** What the server saw in the latest frame, and what remains of a take that runs by the clock. */
  contour: null,
  hint: null,
  otherFace: false,
  secondsLeft: null,

  /** "listen" or "teach". */
  view: "listen",
  hidden: document.hidden,
  dragging: false,

  /** "asking", "on", "denied", "missing", "busy" or "off". */
  camera: "off",
  /** The cameras to choose from, each with `deviceId` and `label`, and the id of the open one. */
  cameras: [],
  cameraId: null,
  voices: [],
  /** Whether the page has had a tap or a key, before which browsers keep it silent. */
  touched: false,

  /** Whether the push-to-talk key or button is down. */
  held: false,
  /** Whether the lips are moving, and the leading words while they do. */
  moving: false,
  leading: null,
  /** Whether the wake phrase has just been heard, so that commands count. */
  awake: false,

  ...NOTHING_SAID,
  ...JSON.parse(sessionStorage.getItem(TAB_KEY)),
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

/** Change preferences, and keep them for the next visit. */
export function remember(changes) {
  // Only the changes are stored, or this tab would take back what was set in another.
  localStorage.setItem(PREFERENCES_KEY, JSON.stringify({ ...storedPreferences(), ...changes }));
  update({ preferences: { ...state.preferences, ...changes } });
}

// At each load, `--connected` outranks what the browser remembers.
watch(
  () => [state.server?.listening.connected],
  (connected) => connected && update({ preferences: { ...state.preferences, connected } }),
);

watch(
  () => KEPT_BY_THE_TAB.map((name) => state[name]),
  () => sessionStorage.setItem(TAB_KEY, JSON.stringify(Object.fromEntries(KEPT_BY_THE_TAB.map((name) => [name, state[name]])))),
);
