// The sidecar counts code points; JavaScript counts UTF-16 units.

/** The UTF-16 length of the first `codePoints` of `text`. @param {string} text @param {number} codePoints */
export function unitsOf(text, codePoints) {
  let units = 0
  for (let left = codePoints; left > 0 && units < text.length; left--) {
    units += /** @type {number} */ (text.codePointAt(units)) > 0xffff ? 2 : 1
  }
  return units
}

/** @param {string} text */
export const codePointsIn = (text) => text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0)

/** Whether the text ends in the first half of a character. @param {string} text */
export const endsInMidCharacter = (text) => (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800
