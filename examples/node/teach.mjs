// Enrols a person from videos, recognises new clips, corrects the mistakes, and erases the person.
//
//   lipdrift serve --teach people --max-image-streams 1
//   node teach.mjs 127.0.0.1:50051 ana words/ clips/
//
// Both folders hold a folder of MP4 files for each word. ffmpeg must be on the PATH.
// A server that wants a token gets the one in LIPDRIFT_TOKEN_FILE.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const PART_BYTES = 48 * 1024;
const FPS = 25;

if (process.argv.length !== 6) {
  console.error("usage: node teach.mjs HOST:PORT PERSON WORDS_FOLDER CLIPS_FOLDER");
  process.exit(2);
}
const [address, person, wordsFolder, clipsFolder] = process.argv.slice(2);

const { v1 } = grpc.loadPackageDefinition(
  protoLoader.loadSync(["lipdrift/v1/teacher.proto", "lipdrift/v1/recognizer.proto"], {
    includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
    defaults: true,
    enums: String,
  }),
).lipdrift;
const teacher = new v1.Teacher(address, grpc.credentials.createInsecure());
const recognizer = new v1.Recognizer(address, grpc.credentials.createInsecure());
const headers = new grpc.Metadata();
if (process.env.LIPDRIFT_TOKEN_FILE) {
  const token = fs.readFileSync(process.env.LIPDRIFT_TOKEN_FILE, "utf8").trim();
  headers.set("authorization", `Bearer ${token}`);
}

/** Calls a unary method of Teacher for the person. */
function ask(method) {
  return promisify(teacher[method]).call(teacher, { person }, headers);
}

/** The [word, files] of a folder of word folders. */
function videosIn(folder) {
  const words = fs.readdirSync(folder, { withFileTypes: true }).filter((e) => e.isDirectory());
  return words.map(({ name }) => {
    const files = fs.readdirSync(path.join(folder, name)).filter((file) => /\.mp4$/i.test(file));
    return [name, files.sort().map((file) => path.join(folder, name, file))];
  });
}

/** Uploads videos as takes of a word. The request id makes it safe to try again. */
async function addTakes(word, files, origin) {
  const config = { person, word, origin, requestId: randomUUID() };
  async function* requests() {
    yield { config };
    for (const file of files) {
      yield { take: {} };
      for await (const video of fs.createReadStream(file, { highWaterMark: PART_BYTES })) {
        yield { video };
      }
    }
  }
  for (let attempt = 1; ; attempt++) {
    try {
      const { change } = await new Promise((resolve, reject) => {
        const call = teacher.addTakes(headers, (error, done) =>
          error ? reject(error) : resolve(done),
        );
        const source = Readable.from(requests());
        source.on("error", (error) => (reject(error), call.cancel())).pipe(call);
      });
      console.log(`done: ${change.description}`);
      return;
    } catch (error) {
      if (error.code !== grpc.status.UNAVAILABLE || attempt === 5) throw error;
      await sleep(1000 * attempt);
    }
  }
}

async function train() {
  const { report } = await ask("train");
  if (!report) throw new Error(`${wordsFolder} holds no folder of MP4 files`);
  console.log(`trained: ${report.words.join(", ")} from ${report.takes} takes`);
}

/** A clip's frames as JPEG images, at most 640 pixels wide. */
function framesOf(clip) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "frames-"));
  try {
    const filter = `fps=${FPS},scale='min(iw,640)':-2`;
    const output = ["-vf", filter, "-q:v", "2", path.join(folder, "%06d.jpg")];
    execFileSync("ffmpeg", ["-nostdin", "-v", "error", "-i", path.resolve(clip), ...output]);
    const names = fs.readdirSync(folder).sort();
    return names.map((name, index) => ({
      time: index / FPS,
      image: fs.readFileSync(path.join(folder, name)),
    }));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** The word in a clip, or "" if the person's bank accepts none. */
async function recognise(clip) {
  const frames = framesOf(clip);
  const call = recognizer.streamingRecognize(headers);
  call.write({ streamingConfig: { config: { bank: person }, single: true } });
  for (const frame of frames) call.write({ frames: { frames: [frame] } });
  call.end();
  let word = "";
  for await (const { events } of call) {
    for (const { result } of events) if (result?.isFinal) word = result.word;
  }
  console.log(`heard: ${word || "nothing"} in ${clip}`);
  return word;
}

async function main() {
  const [words, clips] = [videosIn(wordsFolder), videosIn(clipsFolder)];
  if (!(await ask("createPerson")).created) {
    throw new Error(`${person} exists already, and this program would erase them`);
  }
  try {
    for (const [word, files] of words) await addTakes(word, files, "TAKE_ORIGIN_PROMPT");
    await train();
    for (const [word, files] of clips) {
      for (const clip of files) {
        if ((await recognise(clip)) === word) continue;
        await addTakes(word, [clip], "TAKE_ORIGIN_CORRECTION");
        await train();
        await recognise(clip);
      }
    }
  } finally {
    await ask("erasePerson");
    console.log(`erased: ${person}`);
  }
}

try {
  await main();
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  teacher.close();
  recognizer.close();
}
