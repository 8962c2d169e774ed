// A setting that is typed: a number, a text, or a list with an item on each line.
// The text is a draft until Enter, blur or leaving the page, and news from elsewhere does not disturb it.
// A refused draft stays, also through a closed dialog, until the user sends it again or discards it.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.typed.js',
  factory: (require) => ({
    /** @param {Kit} kit */
    view({ h, kept, keep, useChange, useKept, useWords, Button }) {
      const { useEffect, useRef } = require('react')
      /** @typedef {{ text: string, base: string, refused?: boolean }} Draft `base` is the text that it began from */

      /** @type {View<ControlProps>} */
      return function Typed({ id, field, row }) {
        const { t, say } = useWords()
        const { change, forget } = useChange(field.key)
        const name = `draft ${field.key}`
        const [draft, setDraft] = useKept(name, /** @type {Draft | null} */ (null))
        const [isList, isNumber] = [field.kind === 'list', field.kind === 'number']
        const multiline = isList || field.key.endsWith('text')
        const saved = isList ? field.value.join('\n') : String(field.value)
        const parse = (/** @type {string} */ text) => (isList ? text.split('\n').filter((line) => line.trim()) : text)
        // A list merges with the saved one. Any other value replaces it, once a refusal has shown it to the user.
        const base = draft && (isList || !draft.refused) ? draft.base : saved

        async function send() {
          if (!draft) return
          const done = await change(parse(draft.text), { base: parse(base) })
          /** @type {Draft | undefined} */
          const latest = kept(name)
          if (latest?.text === draft.text) setDraft(done ? null : { ...latest, refused: true })
          else if (latest && done) setDraft({ ...latest, base: draft.text })
        }
        const settle = () => draft?.refused || send()
        const leave = useRef(settle)
        leave.current = async () => {
          await settle()
          if (kept(name)) keep('toast', { id: Math.random(), text: t('field.left', { label: say(field.label) }) })
        }
        useEffect(() => () => void leave.current(), [])
        /** @param {Draft | null} next */
        const revise = (next) => {
          forget()
          setDraft(next)
        }

        const input = h(multiline ? 'textarea' : 'input', {
          id,
          className: `dg-input ${isNumber ? 'dg-number' : 'dg-wide'}`,
          value: draft?.text ?? saved,
          rows: multiline ? 3 : undefined,
          inputMode: isNumber ? 'numeric' : undefined,
          title: isNumber ? `${field.min} – ${field.max}` : undefined,
          spellCheck: false,
          'aria-invalid': Boolean(draft?.refused),
          onChange: (/** @type {any} */ event) => revise({ text: event.target.value, base }),
          onBlur: settle,
          onKeyDown: (/** @type {any} */ event) =>
            event.key === 'Enter' && !multiline && !event.nativeEvent.isComposing && send(),
        })
        const after =
          draft?.refused &&
          h(
            'div',
            { className: 'dg-line dg-help' },
            h('span', { className: 'dg-grow' }, isList || !saved ? t('field.unsaved') : t('field.inForce', { saved })),
            h(Button, { onClick: () => revise(null) }, t('field.discard')),
            h(Button, { onClick: send }, t('save')),
          )
        return row(isNumber ? { beside: input, after } : { below: input, after })
      }
    },
  }),
})
