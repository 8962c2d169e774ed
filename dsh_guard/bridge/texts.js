// The few things that the bridge must say by itself, because the sidecar is not there to say them.
// They say that the guard is not running, and not what DSH does then: that depends on the `required` option.
import { manifest } from './process/manifest.js'

/** @typedef {import('./types.js').Text} Text */

/** An error that already says what the user should do. */
export class SetupError extends Error {
  /** @param {Text} text */
  constructor(text) {
    super(text.en)
    this.text = text
  }
}

export const starting = { en: 'The sidecar is starting.', zh: '守护进程正在启动。' }

export const restartedAfterCrash = { en: 'It is guarding again.', zh: '守护已恢复。' }

export const restartedOnRequest = { en: 'The user asked for it.', zh: '应用户要求重启。' }

export const restartAfterFix = {
  en: 'Once the cause is gone, restart the sidecar in Settings → Guard, or restart DSH.',
  zh: '排除原因后，请在“设置 → 守护”中重启守护进程，或重启 DSH。',
}

/** @param {string} why */
export const crashed = (why) => ({ en: `Cause: ${why}.`, zh: `原因：${why}。` })

export const installing = {
  en: 'Setting up its Python environment. This happens once, and the first request waits for it.',
  zh: '正在准备 Python 环境。只需一次，第一个请求会等待其完成。',
}

export const noPython = {
  en: `No Python ${manifest.python} or newer was found, so the guard is not running. Install Python or uv, or name an interpreter in the plugin's \`python\` option, then restart DSH.`,
  zh: `未找到 Python ${manifest.python} 或更高版本，守护未运行。请安装 Python 或 uv，或在插件的 \`python\` 选项中指定解释器，然后重启 DSH。`,
}

export const mountedTwice = {
  en: 'The plugin is mounted twice. Only one instance runs; remove the other row from cordis.patch.yml.',
  zh: '插件被挂载了两次。只有一个实例在运行，请从 cordis.patch.yml 中删除另一行。',
}

/** @param {string} why */
export const installFailed = (why) => ({
  en: `Its Python environment could not be set up, so the guard is not running. Check the network, the package index and that Python has its venv module, then restart DSH. (${why})`,
  zh: `无法创建 Python 环境，守护未运行。请检查网络、软件源以及 Python 是否带有 venv 模块，然后重启 DSH。（${why}）`,
})

/** @param {string} python @param {string} why */
export const cannotStart = (python, why) => ({
  en: `The sidecar did not start with ${python}, so the guard is not running. It needs Python ${manifest.python} or newer with the packages in the plugin's requirements.txt: correct or remove the plugin's \`python\` option, or run the doctor. (${why})`,
  zh: `无法用 ${python} 启动守护进程，守护未运行。需要 Python ${manifest.python} 或更高版本，并已安装插件 requirements.txt 中的包：请修正或删除插件的 \`python\` 选项，或运行诊断。（${why}）`,
})

/** @param {string} why */
export const stopped = (why) => ({
  en: `The sidecar stopped (${why}). The guard is not running while it restarts. If it keeps stopping it stays off: run the doctor.`,
  zh: `守护进程已停止（${why}）。重启期间守护未运行。若反复停止则不再重启：请运行诊断。`,
})

/** @param {string} why */
export const keepsStopping = (why) => ({
  en: `The sidecar keeps stopping (${why}), so the guard is not running. Run the doctor, then restart the sidecar or DSH.`,
  zh: `守护进程反复停止（${why}），守护未运行。请运行诊断，然后重启守护进程或 DSH。`,
})
