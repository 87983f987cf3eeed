"""SmolVLM in two halves, so that a picture's features can be kept and asked about again."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer
from transformers import AutoModelForImageTextToText
from transformers.utils import cached_file

from shotseek.extractors.runtime import Runtime, prepare

# The publisher's chat template, around pictures that are not split into tiles.
BEFORE, AFTER = "<|im_start|>User:", "<end_of_utterance>\nAssistant:"
PICTURE = "<fake_token_around_image><global-img>{}<fake_token_around_image>"
YES, NO = (" Yes", " yes"), (" No", " no")


class SmolVLM:
    def __init__(self, source: str, revision: str | None, runtime: Runtime) -> None:
        network = AutoModelForImageTextToText.from_pretrained(
            source,
            revision=revision,
            dtype=runtime.dtype,
            use_safetensors=True,  # so nothing is unpickled
            trust_remote_code=False,
        )
        self._network, self._runtime = network, runtime
        prepare(network, runtime)
        tokens = str(cached_file(source, "tokenizer.json", revision=revision))
        self._template, self._words = Tokenizer.from_file(tokens), Tokenizer.from_file(tokens)
        self._words.encode_special_tokens = True  # an <image> in a query is only text

    @torch.inference_mode()
    def features(self, picture: Image.Image) -> NDArray[np.float32]:
        """A row for each of the tokens that stand for the picture."""
        side = self._network.config.vision_config.image_size
        square = picture.resize((side, side), Image.Resampling.LANCZOS)
        pixels = torch.from_numpy(np.array(square)).permute(2, 0, 1)[None] / 127.5 - 1
        with self._runtime.turn():
            pixels = pixels.to(self._runtime.device, self._runtime.dtype)
            patches = self._network.model.vision_model(pixel_values=pixels).last_hidden_state
            return self._network.model.connector(patches)[0].float().cpu().numpy()

    def tokens(self, pictures: int, question: str) -> list[int]:
        picture = PICTURE.format("<image>" * self._network.model.image_seq_len)
        before = _encoded(self._template, BEFORE + picture * pictures)
        return [*before, *_encoded(self._words, question), *_encoded(self._template, AFTER)]

    @torch.inference_mode()
    def probability_of_yes(self, features: Sequence[NDArray], question: str) -> float:
        """Given that its answer starts with yes or no. It takes one pass, and nothing is drawn."""
        with self._runtime.turn():
            tokens = torch.tensor(self.tokens(len(features), question), device=self._runtime.device)
            rows = self._network.get_input_embeddings()(tokens)
            seen = torch.from_numpy(np.concatenate(features)).reshape(-1, rows.shape[1])
            rows[tokens == self._network.config.image_token_id] = seen.to(rows)
            output = self._network(inputs_embeds=rows[None], use_cache=False, logits_to_keep=1)
            logits = output.logits[0, -1].float().cpu()
        yes, no = (
            logits[[_encoded(self._words, word)[0] for word in words]].logsumexp(0)
            for words in (YES, NO)
        )
        return float(torch.sigmoid(yes - no))


def _encoded(tokenizer: Tokenizer, text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False).ids
