// The secret that the page's requests carry on loopback. `access.py` says why no cookie holds it.

const KEY = "lipdrift-secret";

const handed = new URLSearchParams(location.search).get("secret");
if (handed) {
  localStorage.setItem(KEY, handed);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** The address of one of the server's routes, with a query and the secret. */
export function addressOf(path, query = {}) {
  const address = new URL(`${path}?${new URLSearchParams(query)}`, location);
  address.searchParams.set("secret", localStorage.getItem(KEY) ?? "");
  return address.href;
}
