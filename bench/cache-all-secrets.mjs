// What a controller without a selector does before it starts work. Plain JavaScript, so that no loader adds to its memory.
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';

const { url, token, certificate } = JSON.parse(readFileSync(0, 'utf8'));
const options = { ca: certificate, headers: { authorization: `Bearer ${token}` } };
const cache = new Map();
let [requests, next] = [0, ''];
do {
  const path = `/api/v1/secrets?limit=500&continue=${encodeURIComponent(next)}`;
  const answer = await new Promise((resolve, reject) =>
    get(url + path, options, resolve).on('error', reject),
  );
  const page = /** @type {{ items: { metadata: { uid: string } }[], metadata: { continue: string } }} */ (
    await json(answer)
  );
  for (const secret of page.items) cache.set(secret.metadata.uid, secret);
  next = page.metadata.continue;
  requests++;
} while (next);
const peakRssBytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) * 1024;
console.log(JSON.stringify({ secrets: cache.size, requests, peakRssBytes }));
