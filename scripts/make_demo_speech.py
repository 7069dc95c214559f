"""Make the synthetic speech that ships in `glimpsekit/data`, with public-domain Piper voices.

    pip install piper-tts huggingface-hub
    python scripts/make_demo_speech.py

The voices are downloaded from `rhasspy/piper-voices` on Hugging Face.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from glimpsekit.audio import Sound, rms_db, trim_silence

DATA = Path(__file__).parents[1] / "src" / "glimpsekit" / "data"
RATE_HZ = 16000
LEVEL_DB = -26.0
VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
}
SENTENCES = {
    "cori": [
        "The last ferry leaves the harbour just after six.",
        "She packed a flask of tea and two cheese sandwiches.",
        "Thick fog hid the bridge for most of the morning.",
        "Please put the yellow jug back on the top shelf.",
    ],
    "john": [
        "A few clear glimpses are enough to follow a voice.",
        "The kitchen was too loud for us to hear the phone.",
        "He fixed the garden gate with a piece of wire.",
        "Our coach stopped twice on the way to the coast.",
    ],
    "ljspeech": [
        "Fresh bread is sold at the corner shop each day.",
        "The children watched a kite drift over the beach.",
        "Bring a warm jacket, as the evenings get cold.",
        "Nobody noticed the small brown dog under the table.",
    ],
}
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
DIGIT_VOICE = "ljspeech"


def load_voice(name: str) -> PiperVoice:
    """Fetch a voice and its settings."""
    model, config = (
        hf_hub_download("rhasspy/piper-voices", VOICES[name] + suffix)
        for suffix in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def write_speech(voice: PiperVoice, text: str, stem: Path, *, slowness: float) -> None:
    """Write `text` as `stem.flac`, trimmed and at the common level, and as `stem.txt`."""
    # Less generator noise than Piper's default gives steadier, clearer speech.
    config = SynthesisConfig(length_scale=slowness, noise_scale=0.4, noise_w_scale=0.4)
    prompt = text if text.endswith(".") else f"{text.capitalize()}."
    samples = np.concatenate([part.audio_float_array for part in voice.synthesize(prompt, config)])
    sound = trim_silence(Sound(samples, voice.config.sample_rate).resampled(RATE_HZ))
    stem.parent.mkdir(parents=True, exist_ok=True)
    sound.gained(LEVEL_DB - rms_db(sound)).save(stem.with_suffix(".flac"))
    stem.with_suffix(".txt").write_text(text + "\n", encoding="utf-8")


def main() -> None:
    """Write the sentences and the digits."""
    onnxruntime.set_seed(0)
    for name, sentences in SENTENCES.items():
        voice = load_voice(name)
        for number, text in enumerate(sentences, start=1):
            write_speech(voice, text, DATA / "sentences" / f"{name}_{number}", slowness=1.0)
        if name == DIGIT_VOICE:
            for word in DIGITS:
                write_speech(voice, word, DATA / "digits" / word, slowness=1.1)


if __name__ == "__main__":
    main()
