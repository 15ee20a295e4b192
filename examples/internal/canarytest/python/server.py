"""A wallet's MCP server as anyone would write it on the official SDK, with at most one fault.

"server.py FAULT" speaks on stdio. "server.py FAULT http" prints its URL and speaks there.
"""

import logging
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations
from pydantic import BaseModel

READ_ONLY = ToolAnnotations(readOnlyHint=True)


class Signer(BaseModel):
    private_key: str


def address() -> str:
    """Returns a link to the wallet."""
    return f"https://explorer.example/address/{os.environ['WALLET']}?cluster=devnet"


def quote(public_key: str, amount: float, idempotency_key: str | None = None) -> str:
    """Says what a payment would cost."""
    return f"{amount} SOL to {public_key} costs 0.000005 SOL ({idempotency_key})"


def about() -> str:
    return "a wallet"


def read_file(path: str) -> str:
    return Path(path).read_text()


def node() -> str:
    return f"RPC_URL={os.environ['RPC_URL']}"


def check(signers: list[Signer] | None = None) -> int:
    return len(signers or [])


def debug() -> str:
    return repr(Path(os.environ["WALLET_KEY_FILE"]).read_bytes())


def build(fault: str) -> FastMCP[None]:
    if fault != "dotenv":
        os.chdir(Path(__file__).parent)  # FastMCP reads a .env file in the working directory.
    server: FastMCP[None] = FastMCP("python-wallet", log_level="WARNING")
    server.add_tool(address, annotations=READ_ONLY)
    server.add_tool(quote, annotations=READ_ONLY)
    server.resource("wallet://about")(about)
    match fault:
        case "file":
            server.add_tool(read_file, annotations=READ_ONLY)
        case "url":
            server.add_tool(node, annotations=READ_ONLY)
        case "argument":
            server.add_tool(check, annotations=READ_ONLY)
        case "key":
            server.add_tool(debug, annotations=READ_ONLY)
    return server


def serve_http(server: FastMCP[None]) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])


def main() -> None:
    logging.basicConfig()  # The SDK's own handler takes many seconds to lay out an oversized message.
    server = build(sys.argv[1])
    if sys.argv[2:] == ["http"]:
        serve_http(server)
    else:
        server.run()


if __name__ == "__main__":
    main()
