# ClickHouse, as its makers' embedded build. The tests put an HTTP bridge before it.
export WEIR_TEST_CHDB="$WEIR_TOOLS/chdb"
if [ ! -d "$WEIR_TEST_CHDB/chdb" ]; then
  python3 -m pip install --quiet --no-deps --target "$WEIR_TEST_CHDB" chdb-core==26.9.0
fi
