// A worker that turns a picture into a packet: its time as a little-endian double, then a JPEG.
// The main thread would encode only when idle, and hardly at all in a hidden tab.

const LONGEST_SIDE = 1280;
const QUALITY = 0.85;

const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });

async function encode({ picture, time }) {
  const [width, height] = [picture.displayWidth ?? picture.width, picture.displayHeight ?? picture.height];
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  try {
    context.drawImage(picture, 0, 0, size.width, size.height);
  } finally {
    picture.close();
  }
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY });
  const packet = new Uint8Array(8 + jpeg.size);
  new DataView(packet.buffer).setFloat64(0, time, true);
  packet.set(new Uint8Array(await jpeg.arrayBuffer()), 8);
  return packet;
}

onmessage = async ({ data }) => postMessage(await encode(data).catch(() => null));
