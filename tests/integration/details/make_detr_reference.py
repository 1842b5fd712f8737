"""Writes ``detr_reference.json``. Run it from the root. It needs `transformers` and `timm`."""

import json
from pathlib import Path

import transformers
from PIL import Image

MODEL, IMAGE = "facebook/detr-resnet-50", "000000494759.jpg"

if __name__ == "__main__":
    processor = transformers.AutoImageProcessor.from_pretrained(MODEL, do_resize=False)
    model = transformers.DetrForObjectDetection.from_pretrained(MODEL).eval()
    picture = Image.open(Path("../shared/data/coco/full") / IMAGE).convert("RGB")
    inputs = processor(picture, return_tensors="pt")
    [found] = processor.post_process_object_detection(model(**inputs), threshold=0.8)
    boxes = [
        {
            "class": model.config.id2label[label],
            "probability": round(score, 4),
            "box": [round(min(max(side, 0), 1), 4) for side in box],
        }
        for label, score, box in zip(
            *(found[n].tolist() for n in ("labels", "scores", "boxes")), strict=True
        )
    ]
    reference = {"transformers": transformers.__version__, "image": IMAGE, "boxes": boxes}
    Path(__file__).with_name("detr_reference.json").write_text(json.dumps(reference) + "\n")
