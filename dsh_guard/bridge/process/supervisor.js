// Keeps one sidecar process running: starts it, restarts it with backoff, and says when it is down.
import { spawn } from 'node:child_process'
import * as texts from '../texts.js'
import { Channel } from './channel.js'
import { ensureEnvironment } from './environment.js'
import { manifest, packagePath } from './manifest.js'
import { lastLines } from './python.js'

/** @typedef {import('../types.js').Status} Status */
/** @typedef {import('../types.js').Text} Text */

const FIRST_REQUEST_MS = 60_000
const HANDSHAKE_MS = 15_000
const EXIT_MS = 2000
const RESTART_DELAYS_MS = [100, 400, 1500, 5000, 15_000]
const STABLE_MS = 60_000

export class Sidecar {
  /** The running sidecar, if any. @type {Channel | undefined} */
  channel
  #options
  #lifetime = new AbortController()
  #crashes = 0
  #toldOfCrash = false
  /** @type {Promise<unknown> | undefined} */
  #starting
  /** @type {NodeJS.Timeout | undefined} */
  #restart
  /** @type {(() => Promise<void>) | undefined} */
  #stopProcess

  /**
   * @param {object} options
   * @param {string} [options.python] a ready interpreter
   * @param {object} options.hello the params of `initialize`
   * @param {(method: string, params: any) => void} options.onCommand
   * @param {(status: Status, tell: boolean) => void} options.onStatus
   */
  constructor(options) {
    this.#options = options
    const started = this.#firstStart().catch((error) => {
      this.#report('down', error.text ?? texts.installFailed(error.message), true)
    })
    this.#starting = new Promise((resolve) => {
      const timer = setTimeout(resolve, FIRST_REQUEST_MS)
      started.then(resolve).then(() => clearTimeout(timer))
    }).then(() => {
      this.#starting = undefined
    })
  }

  /** Holds the first requests until the first start has succeeded, failed or taken too long. @param {AbortSignal} [signal] */
  async ready(signal) {
    const starting = this.#starting
    if (!starting || signal?.aborted) return
    await new Promise((resolve) => {
      signal?.addEventListener('abort', resolve, { once: true })
      starting.then(resolve)
    })
  }

  async dispose() {
    this.#lifetime.abort()
    clearTimeout(this.#restart)
    await this.#stopProcess?.()
  }

  async #firstStart() {
    const setup = { signal: this.#lifetime.signal, onInstall: () => this.#report('installing', texts.installing, true) }
    const { python: chosen } = this.#options
    const { python, built } = chosen ? { python: chosen, built: true } : await ensureEnvironment(setup)
    try {
      await this.#launch(python).catch(async (error) => {
        // An environment from the cache breaks when its Python is upgraded or a cleaner gets to it.
        if (built || this.#lifetime.signal.aborted) throw error
        await this.#launch((await ensureEnvironment({ ...setup, rebuild: true })).python)
      })
    } catch (error) {
      if (error instanceof texts.SetupError) throw error
      throw new texts.SetupError(texts.cannotStart(python, /** @type {Error} */ (error).message))
    }
  }

  /** Resolves after the handshake. @param {string} python */
  async #launch(python) {
    this.#lifetime.signal.throwIfAborted()
    const [entry, ...args] = manifest.entry
    // The user's own interpreter may have the packages in its user site, which -I would hide.
    const isolation = this.#options.python ? ['-E', '-P'] : ['-I']
    const child = spawn(python, [...isolation, '-X', 'utf8', packagePath(entry), ...args], { windowsHide: true })
    let complaint = ''
    /** @type {number | undefined} */
    let upSince
    const channel = new Channel(
      (line) => child.stdin.write(line),
      this.#options.onCommand,
      (why) => {
        if (this.channel === channel) this.channel = undefined
        if (this.#lifetime.signal.aborted) return
        child.kill('SIGKILL') // a frozen process ignores anything gentler
        if (upSince) this.#crashed(python, why, Date.now() - upSince)
      },
    )
    const exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve))
    child.on('error', (error) => channel.close(error.message))
    child.on('close', (code, signal) => channel.close(lastLines(complaint) || (signal ?? `exit status ${code}`)))
    child.stdin.on('error', () => {}) // `close` follows, and knows more
    child.stdout.setEncoding('utf8').on('data', (chunk) => channel.receive(chunk))
    child.stderr.setEncoding('utf8').on('data', (chunk) => {
      complaint = (complaint + chunk).slice(-2000)
    })
    this.#stopProcess = async () => {
      channel.close('the plugin was unloaded')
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
    if (uptimeMs > STABLE_MS) this.#crashes = 0
    const delay = RESTART_DELAYS_MS[this.#crashes++]
    if (delay === undefined) return this.#report('down', texts.keepsStopping(why))
    this.#report('restarting', texts.stopped(why), !this.#toldOfCrash)
    this.#toldOfCrash = true
    if (this.#lifetime.signal.aborted) return
    this.#restart = setTimeout(
      () => this.#launch(python).catch((error) => this.#crashed(python, error.message, 0)),
      delay,
    )
  }

  /** @param {Status['state']} state @param {Text} [text] @param {boolean} [tell] on the terminal too */
  #report(state, text, tell = false) {
    if (!this.#lifetime.signal.aborted) this.#options.onStatus({ state, ...(text && { text }) }, tell)
  }
}
