// One call of a gRPC method, carried by a WebSocket. Responses come as protobuf's JSON.

const TOO_LARGE = 1009; // the code with which a socket closes after an oversized message

/** The server refused a call, or could not be reached. */
export class ServerError extends Error {
  /**
   * @param {string} code A gRPC status, such as "UNAVAILABLE".
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "ServerError";
    this.code = code;
  }
}

export class SocketCall {
  #socket;
  /** @type {(string | Uint8Array<ArrayBuffer>)[]} */
  #unsent = [];
  /** @type {(error: unknown) => void} */
  #reject = () => {};

  /**
   * @param {string} url Of the server, such as "wss://lips.example.com".
   * @param {string} method Such as "Recognizer/GetBank".
   * @param {string} token
   * @param {(response: any) => void} onResponse
   */
  constructor(url, method, token, onResponse) {
    // A browser can set no header on a WebSocket, so the token travels as a subprotocol.
    const encoded = btoa(token).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    const protocols = ["lipdrift-json", ...(token ? [`bearer.${encoded}`] : [])];
    const socket = (this.#socket = new WebSocket(`${url.replace(/\/$/, "")}/lipdrift.v1.${method}`, protocols));
    socket.onopen = () => this.#unsent.splice(0).forEach((message) => socket.send(message));

    /**
     * Settles with the call's status.
     * @type {Promise<void>}
     */
    this.done = new Promise((resolve, reject) => {
      this.#reject = reject;
      socket.onmessage = ({ data }) => {
        const { response, status } = JSON.parse(data);
        if (!status) onResponse(response);
        else if (status.code === "OK") resolve();
        else reject(new ServerError(status.code, status.message));
      };
      socket.onclose = ({ code }) => {
        // A browser does not say why a socket failed.
        const causes = "check its --web-port, its certificate, and that --web-origins names this site";
        if (code === TOO_LARGE) reject(new ServerError("INVALID_ARGUMENT", "a request is too large"));
        else reject(new ServerError("UNAVAILABLE", `the server at ${url} is unavailable: ${causes}`));
      };
    });
  }

  /** @param {object} request In protobuf's JSON form, or already encoded as a `Uint8Array`. */
  send(request) {
    this.#transmit(request instanceof Uint8Array ? new Uint8Array(request) : JSON.stringify(request));
  }

  /** Say that no more requests follow. */
  end() {
    this.#transmit("");
  }

  /** @param {unknown} reason What `done` rejects with. */
  abort(reason) {
    this.#reject(reason);
    this.#socket.onmessage = null;
    this.#socket.close();
  }

  /** @param {string | Uint8Array<ArrayBuffer>} message */
  #transmit(message) {
    if (this.#socket.readyState === WebSocket.CONNECTING) this.#unsent.push(message);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }
}
