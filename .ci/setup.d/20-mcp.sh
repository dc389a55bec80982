# The official MCP Inspector, as a real client.
if [ ! -x "$WEIR_TOOLS/mcp/node_modules/.bin/mcp-inspector" ]; then
  npm install --silent --no-audit --no-fund --prefix "$WEIR_TOOLS/mcp" @modelcontextprotocol/inspector@2.19
fi
export PATH="$PATH:$WEIR_TOOLS/mcp/node_modules/.bin"
