// Runs in the page. Lists each text of the plugin that is too pale, broken inside a short word, or out of view.
function illegible() {
  const known = new Map()
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  const luminance = (layers) => known.get(`${layers}`) ?? known.set(`${layers}`, measure(layers)).get(`${layers}`)
  function measure(layers) {
    for (const colour of ['white', ...layers]) {
      canvas.fillStyle = colour
      canvas.fillRect(0, 0, 1, 1)
    }
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
  }
  const grounds = (element) =>
    element ? [...grounds(element.parentElement), getComputedStyle(element).backgroundColor] : []
  function contrast(element) {
    const behind = grounds(element)
    const pair = [luminance(behind), luminance([...behind, getComputedStyle(element).color])]
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05)
  }
  function isBroken(node, word) {
    const range = new Range()
    range.setStart(node, word.index)
    range.setEnd(node, word.index + word[0].length)
    return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1
  }

  const faults = []
  for (const root of document.querySelectorAll('.dg')) {
    for (const element of root.querySelectorAll('*')) {
      if (!element.checkVisibility() || element.closest(':disabled, [aria-disabled=true], textarea')) continue
      const name = element.textContent.slice(0, 40) || element.className
      if (element.getBoundingClientRect().right > root.getBoundingClientRect().right + 1)
        faults.push(`out of view: ${name}`)
      for (const node of [...element.childNodes].filter((child) => child instanceof Text && child.data.trim())) {
        if (contrast(element) < 4.5) faults.push(`contrast ${contrast(element).toFixed(1)}: ${name}`)
        const words = [...node.data.matchAll(/(?<!\S)[A-Za-z]{2,15}(?!\S)|^\p{Script=Han}{2,6}$/gu)]
        if (words.some((word) => isBroken(node, word))) faults.push(`broken: ${name}`)
      }
    }
  }
  return faults
}
window.illegible = illegible
