// What befalls the sidecar is recorded from here, since no Python may be there to do it: a line in guard.log,
// and a file in the spool, which the journal takes up (storage/spool.py).
import { appendFileSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const MAX_SPOOLED = 100
const MAX_LOG_BYTES = 1 << 20

/**
 * Synchronous, because the host may be about to exit. It is rare, and small.
 * @param {string} folder @param {'crashed' | 'restarted' | 'down'} kind @param {import('../types.js').Text} why
 */
export function record(folder, kind, why) {
  const now = new Date()
  const event = { time: now.getTime() / 1000, session: '', handler: 'sidecar', kind, why }
  try {
    const spool = join(folder, 'spool')
    mkdirSync(spool, { recursive: true, mode: 0o700 })
    const name = join(spool, `${now.getTime()}-${process.pid}-${kind}`)
    writeFileSync(name, JSON.stringify(event), { mode: 0o600 })
    renameSync(name, `${name}.json`)
    appendLine(join(folder, 'guard.log'), `${localTime(now)} - sidecar: ${kind}. ${why.en}`)
    for (const old of readdirSync(spool).sort().slice(0, -MAX_SPOOLED)) rmSync(join(spool, old), { force: true })
  } catch {
    // The terminal and the page have the status, and the doctor names a folder that cannot be written.
  }
}

/** @param {string} log @param {string} line */
function appendLine(log, line) {
  appendFileSync(log, `${line.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')}\n`, { mode: 0o600 })
  if (statSync(log).size > MAX_LOG_BYTES) renameSync(log, `${log}.1`)
}

/** @param {Date} date */
function localTime(date) {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ')
}

/** The type and place of a crash. Its message is left out: it may quote the conversation. @param {string} stderr */
export function crashSite(stderr) {
  const last = [...stderr.matchAll(/File "[^"\n]*?(\w+\.py)", line (\d+)/g)].at(-1)
  const type = last && stderr.slice(last.index).match(/^[ |]*([\w.]+(?:Error|Exception))\b/m)?.[1]
  return type ? `${type} at ${last[1]}:${last[2]}` : ''
}
