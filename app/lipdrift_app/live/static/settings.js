// The choices that belong to this browser, remembered between visits.

const KEY = "lipdrift";

export const settings = {
  camera: null,
  voice: null,
  aloud: null, // null: speak for any bank but the bundled one
  takes: 5,
  handsFree: true,
  threshold: null, // null: the bank's own
  ...JSON.parse(localStorage.getItem(KEY)),
};

export function remember(changes) {
  localStorage.setItem(KEY, JSON.stringify(Object.assign(settings, changes)));
}
