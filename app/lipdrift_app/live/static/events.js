// How the page's parts tell each other what happened. Every message from the server is an event
// too, named by its type.

const bus = new EventTarget();

export function emit(name, detail) {
  bus.dispatchEvent(new CustomEvent(name, { detail }));
}

export function on(name, handle) {
  bus.addEventListener(name, (event) => handle(event.detail));
}
