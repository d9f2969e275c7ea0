import type { AddressInfo } from 'node:net';
import express from 'express';

// The baseline: a default Express app that takes a purchase's three requests and does no work.

const app = express().use(express.json());
app.post('/spend/authorize', (_, response) => {
  response.json({ decision: 'allow', auth_token_id: 'token' });
});
app.post('/spend/executor/claim', (_, response) => {
  response.json({ claim_id: 'claim' });
});
app.post('/spend/executor/settle', (_, response) => {
  response.json({ status: 'settled' });
});

const server = app.listen(0, '127.0.0.1', () => {
  process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
process.on('disconnect', () => process.exit());
