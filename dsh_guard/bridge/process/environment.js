// The sidecar's virtual environment, in the user's cache and keyed by the hash of its requirements.
//
// It is built in a scratch folder and renamed into place. So there is no lock to go stale, hosts that
// start together cannot disturb each other, and an interrupted build is never taken for a finished one.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { installFailed, noPython, SetupError } from '../texts.js'
import { manifest, packagePath } from './manifest.js'
import { findPython, findUv, run } from './python.js'

/** @typedef {import('./python.js').RunOptions} RunOptions */

const REQUIREMENTS = packagePath('bridge/requirements.txt')
const ABANDONED_MS = 3_600_000
const INSTALL_MS = 900_000

/** Where platformdirs puts it. @param {string} platform @param {NodeJS.ProcessEnv} env */
export function cacheFolder(platform = process.platform, env = process.env) {
  if (platform === 'win32') return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'dsh-guard', 'Cache')
  return join(
    env.XDG_CACHE_HOME?.trim() || join(homedir(), platform === 'darwin' ? 'Library/Caches' : '.cache'),
    'dsh-guard',
  )
}

/** @param {string} folder @param {string} platform */
export const interpreterIn = (folder, platform = process.platform) =>
  platform === 'win32' ? join(folder, 'Scripts', 'python.exe') : join(folder, 'bin', 'python')

/** @param {string | Buffer} data */
const digest = (data) => createHash('sha256').update(data).digest('hex').slice(0, 16)
/** @param {string} requirements */
const nameFor = async (requirements) => `env-${digest(await readFile(requirements))}`
/** @param {string} path */
const remove = (path) => rm(path, { recursive: true, force: true }).catch(() => {})

/**
 * The interpreter of a finished environment, which is built first if need be.
 * @param {{ signal: AbortSignal, onInstall: () => void, rebuild?: boolean }} options
 */
export async function ensureEnvironment({ signal, onInstall, rebuild }) {
  const cache = cacheFolder()
  const folder = join(cache, await nameFor(REQUIREMENTS))
  const built = rebuild || !existsSync(interpreterIn(folder))
  if (built) {
    try {
      await mkdir(cache, { recursive: true, mode: 0o700 })
      await build(folder, { cwd: cache, signal, timeout: INSTALL_MS }, onInstall, rebuild)
    } catch (error) {
      throw error instanceof SetupError ? error : new SetupError(installFailed(/** @type {Error} */ (error).message))
    }
  }
  claim(folder)
    .then(() => prune(cache, folder))
    .catch(() => {})
  return { python: interpreterIn(folder), built }
}

/** @param {string} folder @param {RunOptions} options @param {() => void} onInstall @param {boolean} [replace] */
async function build(folder, options, onInstall, replace) {
  const [uv, python] = await Promise.all([findUv(options), findPython(options)])
  if (!uv && !python) throw new SetupError(noPython)
  onInstall()
  const scratch = await mkdtemp(join(options.cwd, 'build-'))
  const draft = join(scratch, 'env')
  try {
    if (!uv) await withPip(/** @type {string} */ (python), draft, options)
    else {
      await withUv(uv, python, draft, options).catch((error) => {
        if (!python || options.signal.aborted) throw error
        return remove(draft).then(() => withPip(python, draft, options))
      })
    }
    await claim(draft)
    if (replace || !existsSync(interpreterIn(folder))) await rename(folder, join(scratch, 'broken')).catch(() => {})
    await rename(draft, folder).catch((error) => {
      if (!existsSync(interpreterIn(folder))) throw error // otherwise another host was quicker
    })
  } finally {
    await remove(scratch)
  }
}

/** @param {string} uv @param {string | undefined} python @param {string} folder @param {RunOptions} options */
async function withUv(uv, python, folder, options) {
  const env = { ...(await pipSettingsForUv(python, options)), ...process.env }
  await run([uv, 'venv', '--quiet', '--no-project', '--python', python ?? `>=${manifest.python}`, folder], {
    ...options,
    env,
  })
  const install = ['pip', 'install', '--quiet', '--require-hashes', '--compile-bytecode', '-r', REQUIREMENTS]
  await run([uv, ...install, '--python', interpreterIn(folder)], { ...options, env })
}

/** uv does not read pip's settings, which is where most users keep their mirror and proxy.
 * @param {string | undefined} python @param {RunOptions} options */
async function pipSettingsForUv(python, options) {
  const listing = python ? await run([python, '-m', 'pip', 'config', 'list'], options).catch(() => '') : ''
  /** @param {string} key @param {string} variable */
  const setting = (key, variable) =>
    process.env[variable] || listing.match(new RegExp(`^(?:global|install)\\.${key}='(.*)'`, 'm'))?.[1]
  const uvHasIndex = process.env.UV_INDEX_URL || process.env.UV_INDEX
  const proxy = process.env.https_proxy || process.env.ALL_PROXY ? undefined : setting('proxy', 'PIP_PROXY')
  return {
    UV_DEFAULT_INDEX: uvHasIndex ? undefined : setting('index-url', 'PIP_INDEX_URL'),
    HTTPS_PROXY: proxy,
    HTTP_PROXY: proxy,
  }
}

/** @param {string} python @param {string} folder @param {RunOptions} options */
async function withPip(python, folder, options) {
  // Debian's own Python comes without ensurepip, but another one on the machine may have it.
  await run([(await findPython(options, ['ensurepip'])) ?? python, '-I', '-m', 'venv', folder], options)
  const install = ['-m', 'pip', 'install', '--quiet', '--no-input', '--disable-pip-version-check', '--require-hashes']
  await run([interpreterIn(folder), '-I', ...install, '-r', REQUIREMENTS], {
    ...options,
    env: { ...process.env, PIP_USER: '0' },
  })
}

/** Note that this installation uses the environment, since profiles may hold different versions. @param {string} folder */
async function claim(folder) {
  const note = join(folder, `used-by-${digest(REQUIREMENTS)}`)
  if (!existsSync(note)) await writeFile(note, REQUIREMENTS)
}

/** Remove abandoned builds, and environments that no installation asks for any more.
 * @param {string} cache @param {string} current */
async function prune(cache, current) {
  for (const name of await readdir(cache)) {
    const folder = join(cache, name)
    const unwanted = name.startsWith('build-')
      ? Date.now() - (await stat(folder)).mtimeMs > ABANDONED_MS
      : name.startsWith('env-') && folder !== current && !(await isClaimed(folder, name))
    if (unwanted) await remove(folder)
  }
}

/** @param {string} folder @param {string} name */
async function isClaimed(folder, name) {
  const notes = (await readdir(folder)).filter((entry) => entry.startsWith('used-by-'))
  const wanted = notes.map((note) =>
    readFile(join(folder, note), 'utf8')
      .then(nameFor)
      .catch(() => ''),
  )
  return (await Promise.all(wanted)).includes(name)
}
