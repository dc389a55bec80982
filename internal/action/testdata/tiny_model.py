"""Usage: tiny_model.py TOKENIZER OUT. Writes a one-layer model with a real vocabulary and random weights."""

import json
import sys

import gguf
import numpy

with open(sys.argv[1], encoding="utf-8") as source:
    tokenizer = json.load(source)
vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
width = 32

writer = gguf.GGUFWriter(sys.argv[2], "llama")
writer.add_context_length(1024)
writer.add_embedding_length(width)
writer.add_feed_forward_length(width)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(vocabulary)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in vocabulary])
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_eos_token_id(vocabulary.index("<|im_end|>"))

shapes = {"token_embd": (len(vocabulary), width), "output_norm": (width,), "blk.0.attn_norm": (width,), "blk.0.ffn_norm": (width,)}
for part in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
    shapes["blk.0." + part] = (width, width)
random = numpy.random.default_rng(1)
for name, shape in shapes.items():
    writer.add_tensor(name + ".weight", random.standard_normal(shape, dtype=numpy.float32))
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
