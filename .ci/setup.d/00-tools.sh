# The linter, and Node for the MCP Inspector, the examples and the page.
conda_tool golangci-lint golangci-lint 'golangci-lint=2'
conda_tool node node 'nodejs=24'
export PATH="$WEIR_TOOLS/golangci-lint/bin:$WEIR_TOOLS/node/bin:$PATH"
