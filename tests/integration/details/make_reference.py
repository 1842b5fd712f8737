"""Writes ``blip_reference.json``. Run it from the root. It needs `transformers` and `torch`."""

import json
from pathlib import Path

import torch
import transformers
from PIL import Image

MODEL, IMAGE = "Salesforce/blip-vqa-base", "scene-01.png"
QUESTIONS = [
    "is there a dog?",
    "What color is the sky?",
    "how many trees are there?",
    "is the café's zebra-striped skateboard in front of the 3 houses?",
]

if __name__ == "__main__":
    processor = transformers.BlipProcessor.from_pretrained(MODEL)
    model = transformers.BlipForQuestionAnswering.from_pretrained(MODEL).eval()
    picture, answers = Image.open(Path("examples/images") / IMAGE).convert("RGB"), []
    for question in QUESTIONS:
        inputs = processor(picture, question, return_tensors="pt")
        with torch.no_grad():
            said = model.generate(
                **inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
            )
        top = said.logits[0][0].log_softmax(-1).topk(8)
        words = processor.tokenizer.convert_ids_to_tokens(top.indices.tolist())
        likeliest = {
            word: round(value, 4) for word, value in zip(words, top.values.tolist(), strict=True)
        }
        answers.append(
            {
                "question": question,
                "ids": inputs.input_ids[0].tolist(),
                "log_probabilities": likeliest,
            }
        )
    reference = {
        "model": MODEL,
        "transformers": transformers.__version__,
        "image": IMAGE,
        "answers": answers,
    }
    Path(__file__).with_name("blip_reference.json").write_text(json.dumps(reference) + "\n")
