"""Teaches margin four points and asks about a fifth, with the stock NATS client.

pip install nats-py && python example.py
"""

import asyncio
import json
import os
import uuid

import nats


async def ask(connection, subject, body, headers=None):
    reply = await connection.request(subject, json.dumps(body).encode(), timeout=30, headers=headers)
    answer = json.loads(reply.data)
    if error := answer.get("error"):
        raise RuntimeError(f"{error['code']}: {error['description']}")
    return answer


async def main():
    async with await nats.connect(os.environ.get("NATS_URL") or "nats://127.0.0.1:4222") as connection:
        points = [
            {"grams": 150, "colour": "red", "label": "apple"},
            {"grams": 5, "colour": "purple", "label": "grape"},
            {"grams": 170, "colour": "green", "label": "apple"},
            {"grams": 7, "colour": "green", "label": "grape"},
        ]
        # After a timeout, send the message again with the same id: it is learned only once.
        once = {"Nats-Msg-Id": str(uuid.uuid4())}
        verdict = await ask(connection, "margin.learn.fruit", points, once)
        print(f"learned {verdict['learned']} points")

        answer = await ask(connection, "margin.classify.fruit", {"grams": 160, "colour": "red"})
        print(f"{answer['label']}, with probability {answer['probability']:.2f}")


asyncio.run(main())
