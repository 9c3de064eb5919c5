/** The server refused a call, or could not be reached. */
export class ServerError extends Error {
    /**
     * @param {string} code A gRPC status, such as "UNAVAILABLE".
     * @param {string} message
     */
    constructor(code: string, message: string);
    code: string;
}
export class SocketCall {
    /**
     * @param {string} url Of the server, such as "wss://lips.example.com".
     * @param {string} method Such as "Recognizer/GetBank".
     * @param {string} token
     * @param {(response: any) => void} onResponse
     */
    constructor(url: string, method: string, token: string, onResponse: (response: any) => void);
    /**
     * Settles with the call's status.
     * @type {Promise<void>}
     */
    done: Promise<void>;
    /** @param {object} request In protobuf's JSON form, or already encoded as a `Uint8Array`. */
    send(request: object): void;
    /** Say that no more requests follow. */
    end(): void;
    /** @param {unknown} reason What `done` rejects with. */
    abort(reason: unknown): void;
    #private;
}
