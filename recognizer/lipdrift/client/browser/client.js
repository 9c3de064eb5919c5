// One person's recognition and teaching.

import { ServerError, SocketCall } from "./call.js";
import { encodeRequests } from "./frames.js";
import { Stream } from "./stream.js";

/** @import { Frame } from "./frames.js" */
/** @import { Listeners, Options, Result } from "./stream.js" */

const FRAMES_FIELD = 3; // of AddTakesRequest
/** Milliseconds before each new try of a call: enough to reach another replica. */
const PAUSES = [200, 500, 1250];

export class Client {
  #urls;
  #person;
  #token;
  #calls = 0;

  /**
   * @param {object} server
   * @param {string | string[]} server.url Such as "wss://lips.example.com". Several are used in turn.
   * @param {string} [server.person] Or the name of a bank. Without it, the default bank is used.
   * @param {string | (() => string | Promise<string>)} [server.token] A function is asked before
   *   each call, so that it can fetch a short-lived token from your backend.
   */
  constructor({ url, person = "", token = "" }) {
    this.#urls = [url].flat();
    this.#person = person;
    this.#token = typeof token === "function" ? token : () => token;
    if (!this.#urls.length) throw new Error("url must name at least one server");
    this.#urls.forEach(checkUrl);
  }

  /**
   * Open a stream, to which you send frames. It resumes by itself if its server goes away.
   *
   * @param {Listeners} [listeners]
   * @param {Options} [options]
   */
  listen(listeners = {}, options = {}) {
    const config = { ...options.config, bank: this.#person };
    return new Stream((onResponse) => this.#open("Recognizer/StreamingRecognize", onResponse), { ...options, config }, listeners);
  }

  /**
   * Recognise a take that holds exactly one word.
   *
   * @param {Frame[]} take
   * @param {Options["config"]} [config]
   * @returns {Promise<Result>}
   */
  async recognize(take, config) {
    /** @type {Result[]} */
    const results = [];
    const stream = this.listen({ onResult: (result) => results.push(result) }, { single: true, config });
    for (const frame of take) stream.send(frame);
    await stream.finish();
    return results[0];
  }

  /**
   * Add takes of a word. The person and the word may be new.
   *
   * @param {string} word
   * @param {Frame[][]} takes
   * @param {"PROMPT" | "CORRECTION" | "REST" | "TALK"} [origin]
   * @returns {Promise<{ takes: string[], description: string }>} The change, with the takes' ids.
   */
  async teach(word, takes, origin = "PROMPT") {
    const person = this.#person;
    await this.call("Teacher/CreatePerson", { person });
    // With an id, the server adds the takes once, however often the call is tried.
    const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const config = { person, word, requestId, origin: `TAKE_ORIGIN_${origin}` };
    const parts = takes.flatMap((take) => [{ take: {} }, ...encodeRequests(FRAMES_FIELD, take)]);
    const [{ change }] = await this.call("Teacher/AddTakes", { config }, ...parts);
    return change;
  }

  /**
   * Wait until the person's bank has learned their takes. Streams that are opened later use it.
   *
   * @returns {Promise<{ words: string[], takes: number, accuracy?: number } | undefined>}
   */
  async train() {
    const [{ report }] = await this.call("Teacher/Train", { person: this.#person });
    return report;
  }

  /**
   * Call any method of the two services. It is tried again if its server is unavailable, so give
   * a change a `requestId`.
   *
   * @param {string} method Such as "Teacher/GetPerson".
   * @param {...object} requests In protobuf's JSON form.
   * @returns {Promise<any[]>} The responses, in that form too.
   */
  async call(method, ...requests) {
    for (let tries = 0; ; tries++) {
      /** @type {any[]} */
      const responses = [];
      try {
        const call = await this.#open(method, (response) => responses.push(response));
        for (const request of requests) call.send(request);
        call.end();
        await call.done;
        return responses;
      } catch (error) {
        if (!(error instanceof ServerError && error.code === "UNAVAILABLE" && tries < PAUSES.length)) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSES[tries]));
    }
  }

  /**
   * @param {string} method
   * @param {(response: any) => void} onResponse
   */
  async #open(method, onResponse) {
    let token;
    try {
      token = (await this.#token()).trim();
      // A backend's error page must not pass for a token, whose refusal would end the stream.
      if (/[^!-~]/.test(token)) throw new Error("the text that came is not a token");
    } catch (error) {
      // What cuts a stream off often cuts off the backend too, and both come back together.
      throw new ServerError("UNAVAILABLE", `no token could be fetched: ${error}`);
    }
    return new SocketCall(this.#urls[this.#calls++ % this.#urls.length], method, token, onResponse);
  }
}

/** @param {string} url */
function checkUrl(url) {
  if (!/^wss?:\/\//i.test(url)) throw new Error(`url must begin with wss:// or ws://, unlike ${url}`);
  const { protocol, hostname } = new URL(url);
  const local = /^(127(\.\d+){3}|\[::1\]|(.+\.)?localhost)$/.test(hostname);
  if (!local && protocol !== "wss:") throw new Error(`${hostname} is another machine, so use wss://`);
}
