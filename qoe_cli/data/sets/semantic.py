from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.files.formats.text import read_lines
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Generated
from qoe_cli.data.sets.synthetic import Items, Trials, simulate
from qoe_cli.options import Dim, NonNegative
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_EXPORT = "Xenova/all-MiniLM-L6-v2"
LONGEST_PHRASE = 256  # tokens, the model's own limit


@dataclass(frozen=True)
class Semantic(Generated):
    """LORE's simulated perception: a sentence model's vectors, cut to a known rank."""

    words: str | None
    n_items: Items | None
    true_rank: Dim
    n_trials: Trials
    noise: NonNegative

    size = "50 items, 5,880 triplets by default"
    credit = f"Generated from {MODEL}, after Anand et al., ICLR 2026; needs the semantic extra"

    def load(self) -> Judgments:
        path = user_path(self.words) if self.words else Path(__file__).with_name("foods.txt")
        words = list(dict.fromkeys(read_lines(path)))[: self.n_items]
        needed = self.n_items or 0, self.true_rank + 1, 3
        if len(words) < max(needed):
            raise InputError(f"These settings need {max(needed)} different words, and there are {len(words)}.")
        vectors = sentence_vectors(tuple(words))
        if self.true_rank > vectors.shape[1]:
            raise InputError(f"dataset.true_rank={self.true_rank} is above the model's {vectors.shape[1]}.")
        left, spectrum, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
        points = (left * spectrum)[:, : self.true_rank]
        rows = simulate(points, self.n_trials, self.noise, flip=0, seed=self.seed or 0)
        note = f"The answers are simulated from {MODEL}. They are no human judgments."
        return replace(tasks.judgments(words, tasks.triplets(rows)), notes=(Notice(note),), truth=points)


@cache
def sentence_vectors(words: tuple[str, ...]) -> np.ndarray:
    """The model's own pooling: the mean over tokens, at unit length."""
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer, Truncation
    except ImportError as error:
        raise InputError("dataset=semantic needs an extra. In qoe's folder: pip install '.[semantic]'") from error
    try:
        tokenizer = Tokenizer.from_file(hf_hub_download(ONNX_EXPORT, "tokenizer.json"))
        model = InferenceSession(hf_hub_download(ONNX_EXPORT, "onnx/model.onnx"))
    except OSError as error:
        raise InputError(f"Could not download {ONNX_EXPORT} from huggingface.co. Run once online.") from error

    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=LONGEST_PHRASE)
    encoder, vectors = tokenizer.compile(), []
    for word in words:
        ids = np.array([encoder.encode(word).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(model.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64))
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
