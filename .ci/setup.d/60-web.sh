# Node 24, Chromium and the page's packages.
if ! node -e 'process.exit(+(parseInt(process.versions.node) < 24))' 2>/dev/null; then
  conda_tool node node nodejs=24
  export PATH="$WEIR_TOOLS/node/bin:$PATH"
fi
if ! command -v chromium >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
fi
npm ci --silent --prefix web
