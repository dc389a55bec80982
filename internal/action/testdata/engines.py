"""Checks schemas under XGrammar and llguidance, and grammars under llama.cpp, token by token.

Reads a JSON list of {schema, grammar, accept, reject} and takes the folder of the tools.
"""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

# XGrammar imports these for tensors and for loading tokenizers. Its matcher needs neither.
for name in ("torch", "transformers"):
    sys.modules[name] = MagicMock(Tensor=type("Tensor", (), {}))

import llguidance  # noqa: E402
import xgrammar  # noqa: E402

tools = Path(sys.argv[1])
ids = json.loads((tools / "tokenizer.json").read_bytes())["model"]["vocab"]
vocabulary, end = sorted(ids, key=ids.get), ids["<|im_end|>"]
compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo(vocabulary, xgrammar.VocabType.BYTE_LEVEL, stop_token_ids=[end]), max_threads=1)
guide = llguidance.LLTokenizer(str(tools / "tokenizer.json"), eos_token=end)


def under_xgrammar(case: dict, texts: list[list[int]]) -> list[bool]:
    compiled = compiler.compile_json_schema(case["schema"])
    return [all(map(xgrammar.GrammarMatcher(compiled).accept_token, tokens)) for tokens in texts]


def under_llguidance(case: dict, texts: list[list[int]]) -> list[bool]:
    matcher = llguidance.LLMatcher(guide, llguidance.LLMatcher.grammar_from_json_schema(case["schema"]), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return [matcher.validate_tokens(tokens) == len(tokens) for tokens in texts]


def under_llama(case: dict, texts: list[list[int]]) -> list[bool]:
    lines = "".join(" ".join(map(str, tokens)) + "\n" for tokens in texts)
    command = [tools / "accepts", tools / "tiny.gguf", case["grammar"]]
    return [verdict == "1" for verdict in subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout.split()]


cases = json.load(sys.stdin)
faults = 0
for engine in (under_xgrammar, under_llguidance, under_llama):
    counts = {True: 0, False: 0}
    for case in cases:
        texts = case["accept"] + case["reject"]
        verdicts = engine(case, [guide.tokenize_str(text) + [end] for text in texts])
        for text, accepted in zip(texts, verdicts, strict=True):
            counts[accepted] += 1
            if accepted != (text in case["accept"]):
                faults += 1
                print(engine.__name__, "accepts" if accepted else "rejects", text)
    print(engine.__name__, f"{len(cases)} compiled, {counts[True]} accepted, {counts[False]} rejected")
sys.exit(faults > 0)
