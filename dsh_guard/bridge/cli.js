#!/usr/bin/env node
// The dsh-guard command for those who have only the plugin: runs the Python CLI in the sidecar's environment.
import { spawnSync } from 'node:child_process'
import { ensureEnvironment } from './process/environment.js'
import { manifest, packagePath } from './process/manifest.js'
import { installing } from './texts.js'

try {
  const onInstall = () => console.error(`dsh-guard: ${installing.en}`)
  const { python } = await ensureEnvironment({ signal: new AbortController().signal, onInstall })
  const done = spawnSync(python, ['-I', packagePath(manifest.entry[0]), ...process.argv.slice(2)], { stdio: 'inherit' })
  if (done.error) throw done.error
  process.exitCode = done.status ?? 1
} catch (error) {
  console.error(`dsh-guard: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 1
}
