// Keeps one sidecar process running: starts it, restarts it with backoff, and says and records when it is down.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as texts from '../texts.js'
import { Channel } from './channel.js'
import { diagnose } from './diagnosis.js'
import { ensureEnvironment } from './environment.js'
import { manifest } from './manifest.js'
import { entryCommand, lastLines } from './python.js'
import { crashSite, record } from './records.js'

/** @typedef {import('../types.js').Status} Status */
/** @typedef {import('../types.js').Text} Text */

const FIRST_REQUEST_MS = 60_000
const REQUIRED_RESTART_MS = 10_000
const HANDSHAKE_MS = 15_000
const EXIT_MS = 2000
const RESTART_DELAYS_MS = [100, 400, 1500, 5000, 15_000]
const STABLE_MS = 60_000

export class Sidecar {
  /** The running sidecar, if any. @type {Channel | undefined} */
  channel
  /** It has a text in every state but `up`. @type {Status} */
  status = { state: 'starting', text: texts.starting }
  #options
  #home
  #hostId = randomUUID() // lets a restarted sidecar take over this host's open turns in the journal
  #lifetime = new AbortController()
  #settled = new EventEmitter().setMaxListeners(0)
  #holdUntil = performance.now() + FIRST_REQUEST_MS
  #crashes = 0
  #toldOfCrash = false
  /** The start in progress, whether the first, one after a crash or one that was asked for. @type {Promise<void> | undefined} */
  #starting
  /** @type {NodeJS.Timeout | undefined} */
  #backoff
  /** @type {(() => Promise<void>) | undefined} */
  #stopProcess

  /**
   * @param {object} options
   * @param {string} [options.python] a ready interpreter
   * @param {{ home?: string }} options.hello the params of `initialize`
   * @param {(method: string, params: any) => void} options.onCommand
   * @param {(status: Status, tell: boolean) => void} options.onStatus
   */
  constructor(options) {
    this.#options = options
    this.#home = options.hello.home || process.env.DSH_HOME || join(homedir(), '.dsh')
    this.#begin(this.#setUpAndLaunch())
  }

  /**
   * Holds requests until the first start has succeeded, failed or taken too long. Where the guard is required,
   * it holds them for a restart too, briefly. `channel` then tells whether the sidecar is there.
   * @param {AbortSignal} [signal] @param {{ required?: boolean }} [options]
   */
  async ready(signal, { required = false } = {}) {
    if (this.status.state === 'up' || this.status.state === 'down') return
    const patience = Math.max(this.#holdUntil - performance.now(), required ? REQUIRED_RESTART_MS : 0)
    if (patience <= 0) return
    const impatience = new AbortController()
    const timer = setTimeout(() => impatience.abort(), patience)
    const ends = [impatience.signal, this.#lifetime.signal, ...(signal ? [signal] : [])]
    await once(this.#settled, 'settled', { signal: AbortSignal.any(ends) }).catch(() => {})
    clearTimeout(timer)
  }

  /** Starts afresh from any state, set-up included, or joins a start in progress. Resolves to the status after it. */
  async restart() {
    await (this.#starting ?? this.#begin(this.#startAfresh()))
    return this.status
  }

  /** The doctor's diagnosis without the sidecar's help. It never rejects. */
  doctor() {
    const { python } = this.#options
    return diagnose({ trouble: this.status.text, python, home: this.#home, signal: this.#lifetime.signal })
  }

  async dispose() {
    this.#lifetime.abort()
    clearTimeout(this.#backoff)
    await this.#stopProcess?.()
  }

  /** @param {Promise<void>} start */
  #begin(start) {
    this.#starting = start.finally(() => {
      this.#starting = undefined
    })
    return this.#starting
  }

  async #startAfresh() {
    clearTimeout(this.#backoff)
    this.#crashes = 0
    this.#report('restarting', texts.starting)
    await this.#stopProcess?.()
    await this.#setUpAndLaunch()
    if (this.channel) this.#record('restarted', texts.restartedOnRequest)
  }

  async #setUpAndLaunch() {
    const setup = { signal: this.#lifetime.signal, onInstall: () => this.#report('installing', texts.installing, true) }
    const { python: chosen } = this.#options
    let python = chosen || 'Python'
    try {
      const environment = chosen ? { python: chosen, built: true } : await ensureEnvironment(setup)
      python = environment.python
      await this.#launch(python).catch(async (error) => {
        // An environment from the cache breaks when its Python is upgraded or a cleaner gets to it.
        if (environment.built || this.#lifetime.signal.aborted) throw error
        await this.#launch((await ensureEnvironment({ ...setup, rebuild: true })).python)
      })
    } catch (error) {
      const { message } = /** @type {Error} */ (error)
      const text = error instanceof texts.SetupError ? error.text : texts.cannotStart(python, message)
      this.#record('down', text)
      this.#report('down', text, true)
    }
  }

  /** Resolves after the handshake. @param {string} python */
  async #launch(python) {
    this.#lifetime.signal.throwIfAborted()
    const [file, ...args] = entryCommand(python, Boolean(this.#options.python))
    const env = { ...process.env, DSH_GUARD_HOST_ID: this.#hostId }
    const child = spawn(file, [...args, ...manifest.entry.slice(1)], { env, windowsHide: true })
    let complaint = ''
    let dismissed = false
    /** @type {number | undefined} */
    let upSince
    const channel = new Channel(
      (line) => child.stdin.write(line),
      this.#options.onCommand,
      (why) => {
        if (this.channel === channel) this.channel = undefined
        if (dismissed) return
        child.kill('SIGKILL') // a frozen process ignores anything gentler
        if (upSince) this.#crashed(python, why, Date.now() - upSince)
      },
    )
    const exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve))
    child.on('error', (error) => channel.close(error.message))
    child.on('close', (code, signal) => {
      const exit = signal ?? `exit status ${code}`
      // Only a process that has seen no conversation may be quoted.
      channel.close(upSince ? [exit, crashSite(complaint)].filter(Boolean).join(', ') : lastLines(complaint) || exit)
    })
    child.stdin.on('error', () => {}) // `close` follows, and knows more
    child.stdout.setEncoding('utf8').on('data', (chunk) => channel.receive(chunk))
    child.stderr.setEncoding('utf8').on('data', (chunk) => {
      complaint = (complaint + chunk).slice(-2000)
    })
    this.#stopProcess = async () => {
      dismissed = true
      channel.close('the sidecar was stopped')
      child.stdin.end()
      const timer = setTimeout(() => child.kill('SIGKILL'), EXIT_MS)
      await exited
      clearTimeout(timer)
    }
    try {
      await channel.call('initialize', { protocol: manifest.protocol, ...this.#options.hello }, HANDSHAKE_MS)
    } catch (error) {
      channel.close('no handshake')
      throw error
    }
    if (!channel.open) throw new Error('it closed after the handshake')
    upSince = Date.now()
    this.channel = channel
    this.#report('up')
  }

  /** @param {string} python @param {string} why @param {number} uptimeMs */
  #crashed(python, why, uptimeMs) {
    if (this.#lifetime.signal.aborted) return
    if (uptimeMs > STABLE_MS) this.#crashes = 0
    this.#record('crashed', texts.crashed(why))
    const delay = RESTART_DELAYS_MS[this.#crashes++]
    if (delay === undefined) {
      this.#record('down', texts.keepsStopping(why))
      return this.#report('down', texts.keepsStopping(why))
    }
    this.#report('restarting', texts.stopped(why), !this.#toldOfCrash)
    this.#toldOfCrash = true
    const relaunch = () =>
      this.#launch(python).then(
        () => this.#record('restarted', texts.restartedAfterCrash),
        (error) => this.#crashed(python, error.message, 0),
      )
    this.#backoff = setTimeout(() => this.#begin(relaunch()), delay)
  }

  /** @param {Parameters<typeof record>[1]} kind @param {Text} why */
  #record(kind, why) {
    if (!this.#lifetime.signal.aborted) record(join(this.#home, 'dsh-guard'), kind, why)
  }

  /** @param {Status['state']} state @param {Text} [text] @param {boolean} [tell] on the terminal too */
  #report(state, text, tell = false) {
    if (this.#lifetime.signal.aborted) return
    this.status = { state, ...(text && { text }) }
    this.#options.onStatus(this.status, tell)
    if (state !== 'up' && state !== 'down') return
    this.#holdUntil = 0
    this.#settled.emit('settled')
  }
}
