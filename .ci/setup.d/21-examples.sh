# The packages of the TypeScript and Python examples.
npm install --silent --no-audit --no-fund --no-package-lock --prefix examples/typescript
if [ ! -x "$WEIR_TOOLS/example-python/bin/python" ]; then
  python3 -m venv "$WEIR_TOOLS/example-python" || conda_tool example-python python python=3.12 pip
fi
export WEIR_TEST_EXAMPLE_PYTHON="$WEIR_TOOLS/example-python/bin/python"
"$WEIR_TEST_EXAMPLE_PYTHON" -m pip install --quiet --disable-pip-version-check -r examples/python/requirements.txt
