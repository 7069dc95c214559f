// Plays sounds that are wholly in memory, one at a time, and never changes their level.

let context = null;
let playing = null;

// Browsers let audio start only from a click or a key press, so call this from one.
export function wake() {
  context ??= new AudioContext();
  context.resume();
}

export const isAwake = () => context?.state === "running";
export const deviceRate = () => context?.sampleRate;

export function stop() {
  if (playing) {
    playing.onended = null;
    playing.stop();
    playing = null;
  }
}

// Resolves when the sound has ended, and never if it is stopped or `wanted` turns false.
export async function play(base64, wanted) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const buffer = await context.decodeAudioData(bytes.buffer);
  return new Promise((resolve) => {
    if (!wanted()) return;
    stop();
    playing = new AudioBufferSourceNode(context, { buffer });
    playing.connect(context.destination);
    playing.onended = resolve;
    playing.start(0, 0, soundingSeconds(buffer));
  });
}

// The server pads all trials with silence to one length, which nobody need wait through.
function soundingSeconds(buffer) {
  let last = 0;
  for (let channel = 0; channel < buffer.numberOfChannels; channel++) {
    last = Math.max(last, buffer.getChannelData(channel).findLastIndex((sample) => sample !== 0));
  }
  return (last + 1) / buffer.sampleRate;
}
