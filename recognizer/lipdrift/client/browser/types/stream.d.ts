export class Stream {
    /**
     * @param {(onResponse: (response: any) => void) => Promise<SocketCall>} open
     * @param {Options} options
     * @param {Listeners} listeners
     */
    constructor(open: (onResponse: (response: any) => void) => Promise<SocketCall>, options: Options, listeners: Listeners);
    /** Resolves when the stream has ended, and rejects with a `ServerError` if it cannot go on. */
    done: Promise<void>;
    /** @param {Frame} frame Later than the one before. */
    send(frame: Frame): void;
    /** Send no more, and wait for the last word. */
    finish(): Promise<void>;
    /** End the stream at once, with no further result. */
    cancel(): void;
    #private;
}
export type Result = {
    /**
     * Empty unless the word was accepted. Only then may it act.
     */
    word: string;
    /**
     * A question about `alternatives[0]`, which a repeat answers.
     */
    asked: boolean;
    /**
     * Why it was accepted, asked about or refused.
     */
    reason: string;
    confidence: number;
    /**
     * On the clock of the frames.
     */
    start: number;
    end: number;
    /**
     * Best first.
     */
    alternatives: {
        word: string;
        confidence: number;
    }[];
    isFinal: boolean;
    /**
     * Seconds since the word's last frame was given to `send`.
     */
    age: number;
    /**
     * Its age is over 5 s, as after an outage. Show it, but do not act on it.
     */
    late: boolean;
};
/**
 * The fields of `StreamingConfig` in recognizer.proto, with those of its `config` in `config`.
 */
export type Options = {
    config?: {
        threshold?: number;
        vocabulary?: string[];
        grammar?: string;
        alwaysOn?: string[];
        priors?: Record<string, number>;
        maxAlternatives?: number;
        question?: string;
    } | undefined;
    single?: boolean | undefined;
    interimResults?: boolean | undefined;
    connected?: boolean | undefined;
    wake?: string | undefined;
    wakeWindow?: number | undefined;
    sentenceTimeout?: number | undefined;
};
export type Listeners = {
    onResult?: ((result: Result) => void) | undefined;
    onActivity?: ((activity: {
        kind: string;
        time: number;
    }) => void) | undefined;
    onHint?: ((hint: {
        code: string;
        message: string;
    }) => void) | undefined;
    /**
     * A server has accepted the stream, or is lost.
     */
    onConnection?: ((connected: boolean) => void) | undefined;
};
import type { Frame } from "./frames.js";
import type { SocketCall } from "./call.js";
