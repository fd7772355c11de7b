"""Time GLiNER-small's architecture, with random weights. This runs in GLiNER's own environment.

Reads JSON that names lists of texts, and prints the seconds that each took at its best batch size.
"""

import json
import sys
from time import perf_counter

import torch
from gliner import GLiNER

LABELS = ["person", "organisation", "location", "miscellaneous"]
# GLiNER cuts a text off at 384 words, and is faster on shorter ones.
CHUNK_WORDS = 250
ENCODER = {
    "model_type": "deberta-v2",
    "vocab_size": 128100,
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_attention_heads": 12,
    "num_hidden_layers": 6,
    "relative_attention": True,
    "position_buckets": 256,
    "norm_rel_ebd": "layer_norm",
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "type_vocab_size": 0,
}
CONFIG = {
    "model_name": "FacebookAI/roberta-base",  # For its tokenizer.
    "encoder_config": ENCODER,
    "hidden_size": 512,
    "max_width": 12,
    "span_mode": "markerV0",
}


@torch.inference_mode()
def best_seconds(model: GLiNER, texts: list[str]) -> float:
    split = [text.split() for text in texts]
    chunks = [x[i : i + CHUNK_WORDS] for x in split for i in range(0, len(x), CHUNK_WORDS)]
    texts, times = [" ".join(words) for words in sorted(chunks, key=len)], []
    for size in (8, 32) if len(texts) > 32 else (1, 8):
        start = perf_counter()
        # No span passes this threshold, or random weights would flood the decoder.
        model.inference(texts, LABELS, threshold=1.0, batch_size=size)
        times.append(perf_counter() - start)
    return min(times)


def main() -> None:
    model = GLiNER.from_config(CONFIG, backbone_from_pretrained=False).eval()
    best_seconds(model, ["Warm up."])
    work = json.load(sys.stdin)
    print(json.dumps({name: best_seconds(model, texts) for name, texts in work.items()}))


if __name__ == "__main__":
    main()
