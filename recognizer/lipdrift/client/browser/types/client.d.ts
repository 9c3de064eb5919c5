export class Client {
    /**
     * @param {object} server
     * @param {string | string[]} server.url Such as "wss://lips.example.com". Several are used in turn.
     * @param {string} [server.person] Or the name of a bank. Without it, the default bank is used.
     * @param {string | (() => string | Promise<string>)} [server.token] A function is asked before
     *   each call, so that it can fetch a short-lived token from your backend.
     */
    constructor({ url, person, token }: {
        url: string | string[];
        person?: string | undefined;
        token?: string | (() => string | Promise<string>) | undefined;
    });
    /**
     * Open a stream, to which you send frames. It resumes by itself if its server goes away.
     *
     * @param {Listeners} [listeners]
     * @param {Options} [options]
     */
    listen(listeners?: Listeners, options?: Options): Stream;
    /**
     * Recognise a take that holds exactly one word.
     *
     * @param {Frame[]} take
     * @param {Options["config"]} [config]
     * @returns {Promise<Result>}
     */
    recognize(take: Frame[], config?: Options["config"]): Promise<Result>;
    /**
     * Add takes of a word. The person and the word may be new.
     *
     * @param {string} word
     * @param {Frame[][]} takes
     * @param {"PROMPT" | "CORRECTION" | "REST" | "TALK"} [origin]
     * @returns {Promise<{ takes: string[], description: string }>} The change, with the takes' ids.
     */
    teach(word: string, takes: Frame[][], origin?: "PROMPT" | "CORRECTION" | "REST" | "TALK"): Promise<{
        takes: string[];
        description: string;
    }>;
    /**
     * Wait until the person's bank has learned their takes. Streams that are opened later use it.
     *
     * @returns {Promise<{ words: string[], takes: number, accuracy?: number } | undefined>}
     */
    train(): Promise<{
        words: string[];
        takes: number;
        accuracy?: number;
    } | undefined>;
    /**
     * Call any method of the two services. It is tried again if its server is unavailable, so give
     * a change a `requestId`.
     *
     * @param {string} method Such as "Teacher/GetPerson".
     * @param {...object} requests In protobuf's JSON form.
     * @returns {Promise<any[]>} The responses, in that form too.
     */
    call(method: string, ...requests: object[]): Promise<any[]>;
    #private;
}
import type { Listeners } from "./stream.js";
import type { Options } from "./stream.js";
import { Stream } from "./stream.js";
import type { Frame } from "./frames.js";
import type { Result } from "./stream.js";
