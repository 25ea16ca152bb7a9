"""Serves SMTP on loopback, prints its port, and keeps each mail as JSON in a folder.

While the folder holds a file called `refuse`, each recipient gets its content as the reply.
"""

import asyncio
import email
import email.policy
import json
import sys
from pathlib import Path

from aiosmtpd.smtp import SMTP

FOLDER = Path(sys.argv[1])


class Keeper:
    async def handle_RCPT(self, server, session, envelope, address, options):
        refusal = FOLDER / "refuse"
        if refusal.exists():
            return f"{refusal.read_text()} <{address}>"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        kept = {
            "to": envelope.rcpt_tos,
            "subject": mail["subject"],
            "plain": mail.get_body(("plain",)).get_content(),
            "html": mail.get_body(("html",)).get_content(),
        }
        with (FOLDER / "mail").open("a") as file:
            print(json.dumps(kept), file=file)
        return "250 OK"


async def main():
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: SMTP(Keeper(), hostname="test"), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
