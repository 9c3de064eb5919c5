// What the page's requests carry: the secret, and the name of this browser. `access.py` says why no
// cookie holds the secret on loopback, and `pages.py` what the name is for.

const SECRET_KEY = "lipdrift-secret";
const BROWSER_KEY = "lipdrift-browser";

const handed = new URLSearchParams(location.search).get("secret");
if (handed) {
  localStorage.setItem(SECRET_KEY, handed);
  history.replaceState(null, "", location.pathname + location.hash);
}

if (!localStorage.getItem(BROWSER_KEY)) localStorage.setItem(BROWSER_KEY, crypto.randomUUID());

export const browserName = localStorage.getItem(BROWSER_KEY);

/** Whether the page was opened by the printed link, on the computer that runs `lipdrift live`. */
export const cameByLocalLink = Boolean(handed);

/** The address of one of the server's routes, with a query and the secret. */
export function addressOf(path, query = {}) {
  const address = new URL(`${path}?${new URLSearchParams(query)}`, location);
  address.searchParams.set("secret", localStorage.getItem(SECRET_KEY) ?? "");
  return address.href;
}
