"""The baseline of ``bench.gpu``: SigLIP in bfloat16, as a careful `transformers` script runs it.

It needs nothing of capvet. A `DataLoader` decodes and tokenises on every core into pinned memory,
pixels go to the device as bytes, and nothing waits for the device before the end.
"""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, SiglipModel

BATCH, SIDE, TOKENS = 256, 224, 64


class Collator:
    def __init__(self, work: Path) -> None:
        self._images, self._tokenizer = (
            work / "images",
            AutoTokenizer.from_pretrained(work / "model"),
        )

    def __call__(self, rows: list[dict[str, str]]) -> tuple[torch.Tensor, torch.Tensor]:
        pictures = (Image.open(self._images / row["image"]).convert("RGB") for row in rows)
        pixels = np.stack(
            [each.resize((SIDE, SIDE), Image.Resampling.BICUBIC) for each in pictures]
        )
        texts = [row["caption"].lower().removesuffix(".") for row in rows]
        tokens = self._tokenizer(
            texts, padding="max_length", max_length=TOKENS, return_tensors="pt"
        )
        return torch.from_numpy(pixels), tokens["input_ids"]


@torch.inference_mode()
def main(work: Path, device: str) -> None:
    """Writes each row's logit, and the logit of its caption with the batch's previous picture."""
    rows = [json.loads(line) for line in (work / "captions.jsonl").read_text().splitlines()]
    model = SiglipModel.from_pretrained(work / "model", dtype=torch.bfloat16).to(device).eval()
    is_cuda, logits = device.startswith("cuda"), []
    loader = DataLoader(
        rows, BATCH, num_workers=joblib.cpu_count(), collate_fn=Collator(work), pin_memory=is_cuda
    )
    for batch in loader:
        pixels, ids = (each.to(device, non_blocking=is_cuda) for each in batch)
        found = model(
            input_ids=ids, pixel_values=(pixels.permute(0, 3, 1, 2) / 127.5 - 1).bfloat16()
        )
        images, texts = found.image_embeds.float(), found.text_embeds.float()
        cosines = torch.stack([(images * texts).sum(1), (images.roll(1, 0) * texts).sum(1)])
        logits.append(cosines * model.logit_scale.float().exp() + model.logit_bias)
    np.save(work / "logits.npy", torch.cat(logits, 1).cpu().numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
