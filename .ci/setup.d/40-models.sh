# Claude Code's command line and llama.cpp, for the providers' and the grammar's tests.
if [ ! -x "$WEIR_TOOLS/claude/node_modules/.bin/claude" ]; then
  npm install --silent --prefix "$WEIR_TOOLS/claude" @anthropic-ai/claude-code@2.1.358
fi
export WEIR_TEST_CLAUDE="$WEIR_TOOLS/claude/node_modules/.bin/claude"
