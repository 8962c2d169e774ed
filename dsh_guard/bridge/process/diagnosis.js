// The doctor, for when the sidecar cannot run it.
import { execFile } from 'node:child_process'
import { restartAfterFix } from '../texts.js'
import { finishedEnvironment } from './environment.js'
import { entryCommand } from './python.js'

/** @typedef {import('../types.js').Text} Text */
/** @typedef {{ checks: { name: string, finding: Text, fix: Text | null }[], ok: boolean, text: Text }} Diagnosis */

const DOCTOR_MS = 25_000

/**
 * The command line's checks, if some Python can run them, after the reason why the guard is down.
 * @param {{ trouble?: Text, python?: string, home: string, signal: AbortSignal }} options
 * @returns {Promise<Diagnosis>}
 */
export async function diagnose({ trouble, python, home, signal }) {
  const cached = await finishedEnvironment()
  const found =
    (python && (await runDoctor(entryCommand(python, true), home, signal))) ||
    (cached && (await runDoctor(entryCommand(cached, false), home, signal))) ||
    undefined
  if (!trouble && found) return found
  const finding = trouble ?? restartAfterFix
  const text = found?.ok === false ? { en: `${finding.en} ${found.text.en}`, zh: finding.zh + found.text.zh } : finding
  return { checks: [{ name: 'sidecar', finding, fix: restartAfterFix }, ...(found?.checks ?? [])], ok: false, text }
}

/** @param {string[]} command @param {string} home @param {AbortSignal} signal @returns {Promise<Diagnosis | undefined>} */
function runDoctor([file, ...args], home, signal) {
  const options = { env: { ...process.env, DSH_HOME: home }, signal, timeout: DOCTOR_MS, windowsHide: true }
  // Its exit status is 1 whenever it finds something, so only the output tells whether it ran.
  return new Promise((resolve) => {
    execFile(file, [...args, 'doctor', '--json'], options, (_, stdout) => resolve(stdout)).stdin?.end()
  })
    .then((stdout) => JSON.parse(stdout.trim().split('\n').at(-1)))
    .then((found) => (Array.isArray(found.checks) ? found : undefined))
    .catch(() => undefined)
}
