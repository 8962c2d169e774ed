// Finds Python and uv where users have them, and runs set-up commands.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { manifest, packagePath } from './manifest.js'

/** @typedef {{ cwd: string, signal: AbortSignal, env?: NodeJS.ProcessEnv, timeout?: number }} RunOptions */

const PROBE_MS = 10_000
const NEWEST_MINOR = 16
// A desktop app's PATH lacks these.
const USUAL_FOLDERS = [
  join(homedir(), '.local', 'bin'),
  '/opt/homebrew/bin',
  '/usr/local/bin',
  '/home/linuxbrew/.linuxbrew/bin',
]

/**
 * Resolves to stdout; rejects with the end of stderr.
 * @param {string[]} command @param {RunOptions} options @returns {Promise<string>}
 */
export function run([file, ...args], options) {
  return new Promise((resolve, reject) => {
    const child = execFile(
      file,
      args,
      { ...options, windowsHide: true, maxBuffer: 1 << 24 },
      (error, stdout, stderr) => {
        if (error) reject(new Error(lastLines(stderr || stdout) || error.message))
        else resolve(stdout.trim())
      },
    )
    child.stdin?.end()
  })
}

/**
 * The command that runs the package. The user's own interpreter may have the requirements in its user site,
 * which -I would hide.
 * @param {string} python @param {boolean} usersOwn
 */
export function entryCommand(python, usersOwn) {
  return [python, ...(usersOwn ? ['-E', '-P'] : ['-I']), '-X', 'utf8', packagePath(manifest.entry[0])]
}

/**
 * On a Mac without the command-line tools, /usr/bin/python3 is a stub that opens Apple's install dialog.
 * uv searches PATH for interpreters too, so the folder leaves the PATH of every set-up command.
 * @param {RunOptions} options @returns {Promise<NodeJS.ProcessEnv>}
 */
export async function withoutAppleStubs(options) {
  if (process.platform !== 'darwin') return process.env
  const tools = await run(['xcode-select', '--print-path'], { ...options, timeout: PROBE_MS }).catch(() => '')
  if (existsSync(tools)) return process.env
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !/^\/usr\/bin\/?$/.test(folder))
  return { ...process.env, PATH: folders.join(delimiter) }
}

/** The end of a program's complaint, on one line and without the credentials of a mirror's URL. @param {string} text */
export function lastLines(text) {
  const end = text
    .trim()
    .split(/\s*\n\s*/)
    .slice(-2)
    .join(' ')
  return end.replace(/:\/\/[^\s/@]+@/g, '://').slice(-400)
}

/** @param {string[][]} commands @param {string[]} args @param {RunOptions} options */
async function firstWorking(commands, args, options) {
  for (const command of commands) {
    const output = await run([...command, ...args], { ...options, timeout: PROBE_MS }).catch(() => undefined)
    options.signal.throwIfAborted()
    if (output) return { command, output }
  }
}

/** @param {RunOptions} options */
export async function findUv(options) {
  const places = [['uv'], ...[...USUAL_FOLDERS, join(homedir(), '.cargo', 'bin')].map((folder) => [join(folder, 'uv')])]
  return (await firstWorking(places, ['--version'], options))?.command[0]
}

/** @param {string} platform */
export function pythonCandidates(platform) {
  const oldest = Number(manifest.python.split('.')[1])
  const versions = Array.from({ length: NEWEST_MINOR - oldest + 1 }, (_, step) => `3.${oldest + step}`)
  if (platform === 'win32')
    return [['py', '-3'], ...versions.map((version) => ['py', `-${version}`]), ['python'], ['python3']]
  const names = ['python3', ...versions.map((version) => `python${version}`), 'python']
  return [...names, ...USUAL_FOLDERS.flatMap((folder) => names.map((name) => join(folder, name)))].map((file) => [file])
}

/** @param {RunOptions} options @param {string[]} [modules] that it must have */
export async function findPython(options, modules = []) {
  const check = `import ${['sys', ...modules]}; sys.version_info >= (${manifest.python.split('.')}) and print(sys.executable)`
  return (await firstWorking(pythonCandidates(process.platform), ['-I', '-X', 'utf8', '-c', check], options))?.output
}
