#!/usr/bin/env node
// The dsh-guard command for those who have only the plugin: runs the Python CLI in the sidecar's environment.
import { spawnSync } from 'node:child_process'
import { ensureEnvironment } from './process/environment.js'
import { manifest } from './process/manifest.js'
import { entryCommand } from './process/python.js'
import { installing } from './texts.js'

/** @param {string} python @param {string[]} words @param {'inherit' | 'ignore'} stdio */
function runPackage(python, words, stdio) {
  const [file, ...args] = entryCommand(python, false)
  return spawnSync(file, [...args, ...words], { stdio })
}

try {
  const words = process.argv.slice(2)
  const setup = { signal: new AbortController().signal, onInstall: () => console.error(`dsh-guard: ${installing.en}`) }
  let { python, built } = await ensureEnvironment(setup)
  // The doctor is wanted most when the environment is damaged. A sound sidecar ends at once on an empty input.
  if (words[0] === 'doctor' && !built && runPackage(python, manifest.entry.slice(1), 'ignore').status !== 0)
    python = (await ensureEnvironment({ ...setup, rebuild: true })).python
  const done = runPackage(python, words, 'inherit')
  if (done.error) throw done.error
  process.exitCode = done.status ?? 1
} catch (error) {
  console.error(`dsh-guard: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 1
}
