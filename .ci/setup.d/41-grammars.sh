# The three grammar engines, a real tokenizer, and a tiny model for llama-server.
export WEIR_TEST_GRAMMARS="$WEIR_TOOLS/grammars"
conda_tool grammars/llama llama-server 'llama.cpp=9222=cpu*'
if [ ! -x "$WEIR_TEST_GRAMMARS/accepts" ]; then
  (
    sources="$PWD/internal/action/testdata"
    cd "$WEIR_TEST_GRAMMARS"
    python3 -m venv python
    python/bin/pip install -q apache-tvm-ffi==0.1.16 gguf==0.19.0 huggingface_hub==2.9.0 llguidance==1.9.1 pydantic==2.14.4
    python/bin/pip install -q --no-deps xgrammar==0.2.9 # without torch, which its matcher does not use
    python/bin/hf download --quiet HuggingFaceTB/SmolLM2-135M-Instruct tokenizer.json --local-dir .
    python/bin/python "$sources/tiny_model.py" tokenizer.json tiny.gguf
    c++ -o accepts "$sources/accepts.cpp" -Illama/include -Lllama/lib -lllama -Wl,-rpath,"$PWD/llama/lib",--allow-shlib-undefined
  )
fi
