"""Whether a speech recogniser tells the shipped sounds apart. About three minutes.

Whisper hears each file alone, and must choose among that language's nine digits or eight letters. Guessing would get
one of each. It needs `pip install torch transformers`, and downloads the model, which an optional argument names.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor

SPEECH = Path(__file__).resolve().parents[1] / "conditions" / "speech"
RATE_HZ = 16_000
# How a listener might write each item, beside its own sign.
NAMES = "123456789chklqrst"
WORDS = {
    "en": "one two/to three four/for five six seven eight nine see aitch kay el cue are ess tea",
    "de": "eins zwei drei vier fünf sechs sieben acht neun zeh ha ka el kuh/ku er es tee",
}


class Listener:
    def __init__(self, model: str) -> None:
        self.processor = WhisperProcessor.from_pretrained(model)
        self.model = WhisperForConditionalGeneration.from_pretrained(model)

    def chances(self, path: Path, language: str, names: Sequence[str]) -> dict[str, float]:
        """Each name's share of the probability, over the ways to write it."""
        samples, rate_hz = soundfile.read(path)
        heard = np.pad(resample_poly(samples, RATE_HZ, rate_hz), (RATE_HZ // 4, 0))
        features = self.processor(heard, sampling_rate=RATE_HZ, return_tensors="pt").input_features
        tokenizer, words = self.processor.tokenizer, dict(zip(NAMES, WORDS[language].split(), strict=True))
        start = ["<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>", "<|notimestamps|>"]
        start, found = tokenizer.convert_tokens_to_ids(start), dict.fromkeys(names, 0.0)
        with torch.no_grad():
            encoded = self.model.get_encoder()(features)
            forms = [(name, form) for name in names for form in (name.upper(), *words[name].title().split("/"))]
            spelt = [(name, tokenizer.encode(f" {form}", add_special_tokens=False)) for name, form in forms]
            after = {}
            for name, tokens in spelt:
                if (stem := tuple(tokens[:-1])) not in after:
                    output = self.model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([[*start, *stem]]))
                    after[stem] = output.logits[0, len(start) - 1 :].softmax(-1)
                found[name] += float(np.prod([after[stem][at, token] for at, token in enumerate(tokens)]))
        return {name: value / sum(found.values()) for name, value in found.items()}


def main(model: str) -> None:
    listener = Listener(model)
    for language in WORDS:
        for kind, pattern in (("digits", "[0-9].wav"), ("letters", "[a-z].wav")):
            paths = sorted((SPEECH / language).glob(pattern))
            heard = {path.stem: listener.chances(path, language, [one.stem for one in paths]) for path in paths}
            wrong = [f"{name} as {best}" for name, own in heard.items() if (best := max(own, key=own.get)) != name]
            least = min(own[name] for name, own in heard.items())
            print(
                f"{language} {kind}: {len(paths) - len(wrong)} of {len(paths)}; least sure {least:.0%}",
                *wrong,
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "openai/whisper-small")
