// A stream of frames that outlives the calls that carry it, by the rules in docs/grpc.md.

import { ServerError } from "./call.js";
import { encodeRequests } from "./frames.js";

/** @import { SocketCall } from "./call.js" */
/** @import { Frame } from "./frames.js" */

/**
 * @typedef {object} Result
 * @property {string} word Empty unless the word was accepted. Only then may it act.
 * @property {boolean} asked A question about `alternatives[0]`, which a repeat answers.
 * @property {string} reason Why it was accepted, asked about or refused.
 * @property {number} confidence
 * @property {number} start On the clock of the frames.
 * @property {number} end
 * @property {{ word: string, confidence: number }[]} alternatives Best first.
 * @property {boolean} isFinal
 * @property {number} age Seconds since the word's last frame was given to `send`.
 * @property {boolean} late Its age is over 5 s, as after an outage. Show it, but do not act on it.
 */

/**
 * The fields of `StreamingConfig` in recognizer.proto, with those of its `config` in `config`.
 *
 * @typedef {object} Options
 * @property {{ threshold?: number, vocabulary?: string[], grammar?: string, alwaysOn?: string[],
 *   priors?: Record<string, number>, maxAlternatives?: number, question?: string }} [config]
 * @property {boolean} [single]
 * @property {boolean} [interimResults]
 * @property {boolean} [connected]
 * @property {string} [wake]
 * @property {number} [wakeWindow]
 * @property {number} [sentenceTimeout]
 */

/**
 * @typedef {object} Listeners
 * @property {(result: Result) => void} [onResult]
 * @property {(activity: { kind: string, time: number }) => void} [onActivity]
 * @property {(hint: { code: string, message: string }) => void} [onHint]
 * @property {(connected: boolean) => void} [onConnection] A server has accepted the stream, or is lost.
 */

const FRAMES_FIELD = 2; // of StreamingRecognizeRequest

// These are the Python client's times, in milliseconds.
const FIRST_PATIENCE = 1200;
const PATIENCE = 30_000;
const LONGEST_PAUSE = 1000;
/** A server owes a checkpoint every few seconds. One that is silent for this long is frozen. */
const LONGEST_SILENCE = 20_000;

/** Seconds. It is the default `max_age` of an action, which drops a command that is any older. */
const MAX_AGE = 5;

/** Through a proxy, the death of a replica can arrive as any of these. */
const BROKEN = ["UNAVAILABLE", "INTERNAL", "UNKNOWN", "CANCELLED"];

export class Stream {
  #open;
  #options;
  #listeners;
  /** @type {SocketCall | undefined} */
  #call;
  /** @type {(Frame & { sentAt: number })[]} */
  #kept = [];
  #checkpoint = "";
  #lastFinalEnd = -Infinity;
  #accepted = false;
  #everAccepted = false;
  #finished = false;
  #cancelled = false;
  /** @type {number | undefined} */
  #brokenSince;
  /** @type {number | undefined} */
  #unansweredSince;

  /**
   * @param {(onResponse: (response: any) => void) => Promise<SocketCall>} open
   * @param {Options} options
   * @param {Listeners} listeners
   */
  constructor(open, options, listeners) {
    this.#open = open;
    this.#options = options;
    this.#listeners = listeners;
    /** Resolves when the stream has ended, and rejects with a `ServerError` if it cannot go on. */
    this.done = this.#run().finally(() => (this.#finished = true));
  }

  /** @param {Frame} frame Later than the one before. */
  send(frame) {
    if (this.#finished) return;
    this.#kept.push({ ...frame, sentAt: performance.now() });
    this.#call?.send(encodeRequests(FRAMES_FIELD, [frame])[0]);
    this.#unansweredSince ??= performance.now();
    // A single take has no responses until its end.
    const owed = !this.#accepted || !this.#options.single;
    if (owed && performance.now() - this.#unansweredSince > LONGEST_SILENCE) abandon(this.#call);
  }

  /** Send no more, and wait for the last word. */
  finish() {
    if (!this.#finished && this.#call) this.#end(this.#call);
    this.#finished = true;
    return this.done;
  }

  /** End the stream at once, with no further result. */
  cancel() {
    this.#finished = this.#cancelled = true;
    this.#call?.abort(new ServerError("CANCELLED", "the stream was cancelled"));
  }

  async #run() {
    while (!this.#cancelled) {
      try {
        return await this.#carry();
      } catch (error) {
        this.#call = undefined;
        if (this.#cancelled) return;
        if (this.#accepted) tell(this.#listeners.onConnection, false);
        const pause = this.#pauseAfter(error);
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
  }

  /** One call: the configuration, every frame since the checkpoint, and then frames as they come. */
  async #carry() {
    this.#accepted = false;
    const call = (this.#call = await this.#open((response) => this.#receive(response)));
    this.#unansweredSince = undefined;
    call.send({ streamingConfig: { ...this.#options, checkpoint: this.#checkpoint } });
    for (const request of encodeRequests(FRAMES_FIELD, this.#kept)) call.send(request);
    if (this.#cancelled) this.cancel();
    else if (this.#finished) this.#end(call);
    await call.done;
  }

  /**
   * End a call's requests. `send` can then no longer notice a frozen server, so a timer does.
   *
   * @param {SocketCall} call
   */
  #end(call) {
    call.end();
    const timer = setTimeout(abandon, LONGEST_SILENCE, call);
    const stop = () => clearTimeout(timer);
    call.done.then(stop, stop);
  }

  /** @param {any} response */
  #receive({ checkpoint, events, hints }) {
    const { onResult, onActivity, onHint, onConnection } = this.#listeners;
    this.#unansweredSince = undefined;
    if (checkpoint || !this.#everAccepted) this.#brokenSince = undefined;
    if (!this.#accepted) {
      this.#accepted = this.#everAccepted = true;
      tell(onConnection, true);
    }
    for (const hint of hints) tell(onHint, hint);
    for (const { result, activity } of events) {
      if (activity) tell(onActivity, activity);
      // The last word of all has no checkpoint after it, and its call can still break.
      if (!result || (result.isFinal && result.end <= this.#lastFinalEnd)) continue;
      if (result.isFinal) this.#lastFinalEnd = result.end;
      const age = this.#ageOf(result.end);
      tell(onResult, { ...result, age, late: age > MAX_AGE });
    }
    if (checkpoint) {
      this.#checkpoint = checkpoint.state;
      this.#kept = this.#kept.filter(({ time }) => time >= checkpoint.resendFrom);
    }
  }

  /**
   * The seconds since the frame at a moment was sent. The frames' own clock need not be the page's.
   *
   * @param {number} moment
   */
  #ageOf(moment) {
    const frame = this.#kept.find(({ time }) => time >= moment) ?? this.#kept.at(-1);
    return frame ? (performance.now() - frame.sentAt) / 1000 : 0;
  }

  /**
   * The milliseconds to wait before the next call. Throws `error` if there should be none.
   *
   * @param {unknown} error
   */
  #pauseAfter(error) {
    if (!(error instanceof ServerError)) throw error;
    const { code } = error;
    if (code === "FAILED_PRECONDITION" && this.#checkpoint) {
      // The server has another bank now. Start afresh, after the last word reported.
      this.#checkpoint = "";
      this.#kept = this.#kept.filter(({ time }) => time > this.#lastFinalEnd);
      return 0;
    }
    // The token has expired, so the next call gets another; or a hidden tab has sent nothing.
    if (this.#accepted && ["UNAUTHENTICATED", "DEADLINE_EXCEEDED"].includes(code)) {
      this.#brokenSince = undefined;
      return 0;
    }

    const waited = performance.now() - (this.#brokenSince ??= performance.now());
    const passing = BROKEN.includes(code) || (code === "RESOURCE_EXHAUSTED" && !this.#accepted);
    if (!passing || waited > (this.#everAccepted ? PATIENCE : FIRST_PATIENCE)) throw error;
    // At random, so that the streams of one replica do not all return at once.
    return Math.min(50 + waited / 2, LONGEST_PAUSE) * (0.5 + Math.random() / 2);
  }
}

/** @param {SocketCall | undefined} call */
function abandon(call) {
  call?.abort(new ServerError("UNAVAILABLE", "the server does not answer"));
}

/**
 * Call a listener. Its exception must not cost the other events of a response.
 *
 * @template T
 * @param {((value: T) => void) | undefined} listener
 * @param {T} value
 */
function tell(listener, value) {
  try {
    listener?.(value);
  } catch (error) {
    reportError(error);
  }
}
