"""Run by mem0's own Python, with no language model. Each line is `["add", user, texts]` or
`["search", user, query, hits]`, and gets one of JSON: the seconds that it took, and the texts found.
"""

import json
import sys
import time
from pathlib import Path

DIMENSIONS, LONGEST = 384, 256


class MiniLM:
    """mem0's default local model, through ONNX, which needs no PyTorch."""

    def __init__(self, config):
        import onnxruntime
        from tokenizers import Tokenizer

        self.config = config
        self._tokenizer = Tokenizer.from_file(str(Path(config.model, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = str(Path(config.model, "onnx", "model.onnx"))
        self._model = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def embed(self, text, memory_action=None):
        tokens = self._tokenizer.encode(text)
        inputs = {
            "input_ids": [tokens.ids],
            "attention_mask": [tokens.attention_mask],
            "token_type_ids": [tokens.type_ids],
        }
        mean = self._model.run(None, inputs)[0][0].mean(axis=0)
        return (mean / (mean @ mean) ** 0.5).tolist()


def open_memory(minilm, folder):
    from mem0 import Memory
    from mem0.utils.factory import EmbedderFactory

    EmbedderFactory.provider_to_class["huggingface"] = "__main__.MiniLM"
    vectors = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": minilm}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    # It insists on being given a language model. This way, a call to it would fail at once.
    memory.llm = None
    return memory


def main(minilm, folder):
    memory = open_memory(minilm, Path(folder))
    for line in sys.stdin:
        action, user, *arguments = json.loads(line)
        started, found = time.perf_counter(), []
        if action == "add":
            memory.add(
                [{"role": "user", "content": text} for text in arguments[0]], user_id=user, infer=False
            )
        else:
            found = memory.search(arguments[0], top_k=arguments[1], filters={"user_id": user})["results"]
        print(json.dumps([time.perf_counter() - started, [hit["memory"] for hit in found]]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
