// The sidecar's description of itself.
import { existsSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** @param {string} relative to the Python package */
export const packagePath = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url))

// A wheel has no top level, so it carries the manifest inside the package.
const path = existsSync(packagePath('manifest.json')) ? 'manifest.json' : '../manifest.json'

/** @type {{ version: string, protocol: number, python: string, entry: string[], page: string[] }} */
export const manifest = JSON.parse(readFileSync(packagePath(path), 'utf8'))
