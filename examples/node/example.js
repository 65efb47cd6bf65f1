// Teaches margin four points and asks about a fifth, with the stock NATS client.
//
//   npm ci && node example.js
import { randomUUID } from "node:crypto";
import { connect, headers } from "@nats-io/transport-node";

const nats = await connect({ servers: process.env.NATS_URL || "nats://127.0.0.1:4222" });

async function ask(subject, body, options) {
  const reply = await nats.request(subject, JSON.stringify(body), { timeout: 30_000, ...options });
  const answer = reply.json();
  if (answer.error) throw new Error(`${answer.error.code}: ${answer.error.description}`);
  return answer;
}

try {
  // After a timeout, send the message again with the same id: it is learned only once.
  const once = headers();
  once.set("Nats-Msg-Id", randomUUID());
  const points = [
    { grams: 150, colour: "red", label: "apple" },
    { grams: 5, colour: "purple", label: "grape" },
    { grams: 170, colour: "green", label: "apple" },
    { grams: 7, colour: "green", label: "grape" },
  ];
  const { learned } = await ask("margin.learn.fruit", points, { headers: once });
  console.log(`learned ${learned} points`);

  const { label, probability } = await ask("margin.classify.fruit", { grams: 160, colour: "red" });
  console.log(`${label}, with probability ${probability.toFixed(2)}`);
} finally {
  await nats.close();
}
