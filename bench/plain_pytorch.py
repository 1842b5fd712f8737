"""The baselines of ``bench.encoding``: the same models as a plain script would run them.

It needs ``torch`` and ``transformers``, and nothing of capvet. It reads a JSON object of work from
standard input, and prints the CPU-seconds of each part, with the models loaded beforehand.
"""

import json
import sys
import time
from collections.abc import Callable

import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor, BlipForQuestionAnswering

#: For each image file, some texts.
Work = dict[str, list[str]]


def seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def siglip(name: str, captions: Work) -> dict[str, float]:
    model, processor = AutoModel.from_pretrained(name).eval(), AutoProcessor.from_pretrained(name)

    def match(file: str, texts: list[str]) -> object:
        image, padding = (
            Image.open(file).convert("RGB"),
            {"padding": "max_length", "max_length": 64},
        )
        lower = [text.lower() for text in texts]
        return model(**processor(text=lower, images=image, return_tensors="pt", **padding))

    file, texts = next(iter(captions.items()))
    match(file, texts[:1])
    return {
        "one image": seconds(lambda: match(file, texts[:3])),
        "all images": seconds(lambda: [match(*each) for each in captions.items()]),
    }


def blip(name: str, questions: Work) -> dict[str, float]:
    model = BlipForQuestionAnswering.from_pretrained(name).eval()
    processor, start = AutoProcessor.from_pretrained(name), model.decoder_start_token_id

    def whole(file: str, question: str) -> object:
        inputs = processor(Image.open(file).convert("RGB"), question, return_tensors="pt")
        return model.generate(**inputs, max_new_tokens=1)

    def seeing_once(file: str, asked: list[str]) -> None:
        pixels = processor(images=Image.open(file).convert("RGB"), return_tensors="pt")
        seen = model.vision_model(pixels["pixel_values"])[0]
        for question in asked:
            ids = processor(text=question, return_tensors="pt")["input_ids"]
            read = model.text_encoder(input_ids=ids, encoder_hidden_states=seen)[0]
            model.text_decoder(input_ids=torch.tensor([[start]]), encoder_hidden_states=read)

    file, asked = next(iter(questions.items()))
    whole(file, asked[0])
    return {
        # Nearly all of it is seeing the image, so a few questions stand for the rest.
        "a question": seconds(lambda: [whole(file, each) for each in asked[:2]]) / len(asked[:2]),
        "seeing once": seconds(lambda: [seeing_once(*each) for each in questions.items()]),
    }


if __name__ == "__main__":
    work = json.load(sys.stdin)
    with torch.inference_mode():
        print(json.dumps(siglip(*work["siglip"]) | blip(*work["blip"])))
