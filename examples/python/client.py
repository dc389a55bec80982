"""Weir's tools from Python, with the MCP SDK.

pip install -r requirements.txt
python client.py "SELECT status, count(*) FROM orders GROUP BY status"
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, stdio_client

# Your program chooses the caller. The model never does.
WEIR = StdioServerParameters(command="weir", args=["mcp", "--demo", "--role", "analyst", "--attr", "tenant=2"])


async def main(sql: str) -> None:
    async with Client(stdio_client(WEIR)) as weir:
        # Offer these to your model, and pass each call that it makes to call_tool.
        tools = await weir.list_tools()
        print([tool.name for tool in tools.tools])

        reply = await weir.call_tool("query", {"sql": sql})
        result = json.loads(reply.content[0].text)
        print(result["error"] if reply.is_error else result["rows"])


asyncio.run(main(sys.argv[1]))
