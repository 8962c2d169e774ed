// Plays texts through the bridge's own batching, in UTF-16 pieces, into a real sidecar; prints what it kept.
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Channel } from '../../dsh_guard/bridge/process/channel.js'
import { DeltaFeed } from '../../dsh_guard/bridge/stream/deltas.js'
import { unitsOf } from '../../dsh_guard/bridge/stream/offsets.js'

const { command, home, cases } = JSON.parse(readFileSync(0, 'utf8'))
const child = spawn(command[0], command.slice(1))
const keeps = new Map()
const channel = new Channel(
  (line) => child.stdin.write(line),
  (method, params) => method === 'abort' && keeps.set(params.stream, params.keep),
  () => {},
)
child.stdout.setEncoding('utf8').on('data', (chunk) => channel.receive(chunk))
await channel.call('initialize', { protocol: 1, home }, 60_000)

const kept = []
for (const [stream, { text, sizes }] of cases.entries()) {
  const address = { session: 's', stream }
  channel.notify('session/event', { type: 'stream/start', ...address })
  const feed = new DeltaFeed(channel, address)
  for (let start = 0, piece = 0; start < text.length; piece++) {
    const end = start + sizes[piece % sizes.length]
    await feed.push('text-delta', { position: 0 }, text.slice(start, end))
    if (piece % 50 === 0) await sleep(6) // lets the timer flush, wherever that falls
    start = end
  }
  feed.flush()
  await channel.call('sync', {}, 60_000)
  kept.push(keeps.has(stream) ? text.slice(0, unitsOf(text, keeps.get(stream))) : null)
}
child.stdin.end()
console.log(JSON.stringify(kept))
