# The official MCP conformance suite.
if [ ! -x "$WEIR_TOOLS/conformance/node_modules/.bin/conformance" ]; then
  npm install --silent --no-audit --no-fund --prefix "$WEIR_TOOLS/conformance" @modelcontextprotocol/conformance@0.1.16
fi
export PATH="$PATH:$WEIR_TOOLS/conformance/node_modules/.bin"
