// The sidecar's virtual environment, in the user's cache and keyed by the hash of its requirements.
//
// It is built in a scratch folder and renamed into place. So there is no lock to go stale, hosts that
// start together cannot disturb each other, and an interrupted build is never taken for a finished one.
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { installFailed, noPython, SetupError } from '../texts.js'
import { manifest, packagePath } from './manifest.js'
import { findPython, findUv, run, withoutAppleStubs } from './python.js'

/** @typedef {import('./python.js').RunOptions} RunOptions */

const REQUIREMENTS = packagePath('bridge/requirements.txt')
const ABANDONED_MS = 3_600_000
const INSTALL_MS = 900_000
const RENAME_PAUSES_MS = [50, 200, 750, 2000]

/**
 * Where platformdirs puts it, except on Windows: the Microsoft Store's Python has its writes under AppData
 * redirected to a place that no other program sees.
 * @param {string} platform @param {NodeJS.ProcessEnv} env
 */
export function cacheFolder(platform = process.platform, env = process.env) {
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

/** The interpreter of the environment, if it has been built. */
export async function finishedEnvironment() {
  const python = interpreterIn(join(cacheFolder(), await nameFor(REQUIREMENTS).catch(() => '')))
  return existsSync(python) ? python : undefined
}

/**
 * The interpreter of a finished environment, which is built first if need be.
 * @param {{ signal: AbortSignal, onInstall: () => void, rebuild?: boolean }} options
 */
export async function ensureEnvironment({ signal, onInstall, rebuild }) {
  const cache = cacheFolder()
  let folder = join(cache, await nameFor(REQUIREMENTS))
  const built = rebuild || !existsSync(interpreterIn(folder))
  if (built) {
    try {
      await mkdir(cache, { recursive: true, mode: 0o700 })
      const options = { cwd: cache, signal, timeout: INSTALL_MS }
      // PyYAML has no wheel for Python 3.11 on Windows on ARM. Built without its extension, it needs no compiler.
      const env = { ...(await withoutAppleStubs(options)), PYYAML_FORCE_LIBYAML: '0' }
      folder = await build(folder, { ...options, env }, onInstall, rebuild)
    } catch (error) {
      throw error instanceof SetupError ? error : new SetupError(installFailed(/** @type {Error} */ (error).message))
    }
  }
  claim(folder)
    .then(() => prune(cache, folder))
    .catch(() => {})
  return { python: interpreterIn(folder), built }
}

/**
 * Resolves to where the environment is.
 * @param {string} folder @param {RunOptions} options @param {() => void} onInstall @param {boolean} [replace]
 */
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
  } catch (error) {
    await remove(scratch)
    throw error
  }
  const inTheWay = replace || !existsSync(interpreterIn(folder))
  const placed = (!inTheWay || (await move(folder, join(scratch, 'broken')))) && (await move(draft, folder))
  if (!placed) return draft // it works where it is, and the next start tries again
  await remove(scratch)
  return folder
}

/**
 * On Windows a virus scanner holds new files for a moment, and a rename fails meanwhile.
 * True once there is nothing left to do: also if `from` is gone, or if another host has put its environment at `to`.
 * @param {string} from @param {string} to
 */
async function move(from, to) {
  for (const pause of [0, ...RENAME_PAUSES_MS]) {
    await sleep(pause)
    await rename(from, to).catch(() => {})
    if (!existsSync(from) || existsSync(interpreterIn(to))) return true
  }
  return false
}

/** @param {string} uv @param {string | undefined} python @param {string} folder @param {RunOptions} options */
async function withUv(uv, python, folder, options) {
  const env = { ...(await pipSettingsForUv(python, options)), ...options.env }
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
    env: { ...options.env, PIP_USER: '0' },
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
