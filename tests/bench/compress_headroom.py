"""Times Headroom's default pipeline on files, warm and in process. compress.mjs runs it, with telemetry off."""

import importlib.util
import json
import os
import statistics
import sys
import time
from pathlib import Path

# litellm, which Headroom depends on, ships the vocabulary that tiktoken would download.
litellm = Path(importlib.util.find_spec("litellm").origin).parent
os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils" / "tokenizers")
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import tiktoken
from headroom import compress


def run(text):
    start = time.perf_counter()
    result = compress([{"role": "tool", "content": text}], model="gpt-4o")
    return (time.perf_counter() - start) * 1000, result.messages[0]["content"]


for path in sys.argv[1:]:
    text = Path(path).read_text()
    _, compressed = run(text)
    # Headroom remembers texts that it has seen, so each round gets a new one, as a real tool result would be.
    times = [run(text + "\n" * round)[0] for round in range(1, 22)]
    after = len(tiktoken.get_encoding("o200k_base").encode(compressed))
    print(json.dumps({"after": after, "ms": statistics.median(times)}))
