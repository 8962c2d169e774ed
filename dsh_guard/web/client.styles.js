// The host serves no CSS files of a plugin. Colours and fonts are its own tokens, so both themes follow.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  chunk: 'client.styles.js',
  factory: () => ({
    /** @param {ClientContext} ctx */
    apply(ctx) {
      /** The host's state colours are too pale for small text. @param {string} name @param {number} percent */
      const readable = (name, percent) => `color-mix(in srgb, var(--dg-${name}) ${percent}%, var(--dg-text))`
      const css = `
.dg { --dg-text: var(--dsw-alias-label-primary); --dg-dim: var(--dsw-alias-label-secondary);
  --dg-line: var(--dsw-alias-border-l2); --dg-fill: var(--dsw-alias-bg-module-platform);
  --dg-accent: var(--dsw-alias-state-business-primary); --dg-bad: var(--dsw-alias-state-error-primary);
  --dg-warn: var(--dsw-alias-state-warn-primary); --dg-good: var(--dsw-alias-state-success-primary);
  --dg-accent-text: ${readable('accent', 75)}; --dg-bad-text: ${readable('bad', 70)};
  --dg-warn-text: ${readable('warn', 55)}; --dg-good-text: ${readable('good', 55)};
  --dg-series-0: #8b6cf0; --dg-series-1: var(--dg-accent); --dg-series-2: #199c4b;
  --dg-series-3: #7f8287; --dg-series-4: #cf7a08; --dg-series-5: #e0529c;
  font: var(--dsw-font-s-14); color: var(--dg-text); overflow-wrap: anywhere }
.dg, .dg * { box-sizing: border-box }
.dg :where(fieldset, ul, ol) { border: 0; margin: 0; padding: 0; min-width: 0; list-style: none }
.dg fieldset:disabled { opacity: .55 }
.dg h3 { font: var(--dsw-font-s-strong-14); margin: 24px 0 0 }
.dg section:first-child > h3 { margin-top: 16px }
.dg :focus-visible { outline: 1.5px solid var(--dg-accent); outline-offset: 1px }
.dg-page { width: 100%; container-type: inline-size }
.dg-contents { display: contents }
.dg-line { display: flex; flex-wrap: wrap; align-items: center; gap: 8px }
.dg-end { justify-content: flex-end }
.dg-grow { flex: 1 1 10em; min-width: 0 }
.dg-fill { flex: auto; min-width: 0 }
.dg-line > :is(.dg-error, .dg-question), .dg-contents > .dg-question { flex-basis: 100%; order: 1; margin: 0 }
.dg-stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px }
.dg fieldset > .dg-stack { margin-top: 16px }
.dg-row { padding: 14px 0; border-bottom: .5px solid var(--dg-line) }
.dg-row > .dg-line > div.dg-grow { padding-right: 8px }
.dg-row > .dg-wide, .dg-row .dg-list, .dg-adder { margin-top: 8px }
.dg-help, .dg-error, .dg-warning { font: var(--dsw-font-xxs-12); color: var(--dg-dim); margin-top: 4px }
.dg-error, .dg-warning { margin-top: 8px; padding: 8px 12px; border-radius: var(--dsw-radius-sm) }
.dg-error { color: var(--dg-bad-text); background: color-mix(in srgb, var(--dg-bad) 10%, transparent) }
.dg-warning { color: var(--dg-text); background: color-mix(in srgb, var(--dg-warn) 16%, transparent) }
.dg-caution { color: var(--dg-warn-text) }
.dg-empty { color: var(--dg-dim); text-align: center; margin: 48px 0 }
.dg-card { background: var(--dg-fill); border-radius: var(--dsw-radius-md); padding: 12px 14px }
.dg-list { display: grid; gap: 8px; font: var(--dsw-font-xs-13) }
:is(.dg-list, .dg-verdict, .dg-command, .dg-dock) b { margin-right: 10px; font-weight: 500 }
.dg-good { color: var(--dg-good-text) }
.dg-bad { color: var(--dg-bad-text) }

.dg-tabs { display: flex; flex-wrap: wrap; gap: 0 22px; border-bottom: .5px solid var(--dg-line) }
.dg-tabs button { font: inherit; color: var(--dg-dim); background: none; cursor: pointer; white-space: nowrap;
  border: 0; border-bottom: 2px solid transparent; padding: 7px 1px; margin-bottom: -1px }
.dg-tabs button:hover { color: var(--dg-text) }
.dg-tabs [aria-selected=true] { color: var(--dg-text); border-color: var(--dg-text) }

.dg-button { flex: none; height: 28px; padding: 0 10px; font: var(--dsw-font-xxs-12); color: var(--dg-text); cursor: pointer;
  background: none; border: .5px solid var(--dsw-alias-border-l3); border-radius: var(--dsw-radius-sm) }
.dg-button:hover:enabled { background: var(--dsw-alias-interactive-bg-hover) }
.dg-button:is(:disabled, [aria-disabled=true]) { opacity: .5; cursor: default }
.dg-quiet { border-color: transparent; color: var(--dg-dim) }
.dg-adder .dg-select { flex: 0 1 auto; min-width: 0 }
.dg-adder { flex-wrap: nowrap }
.dg-movers { display: flex }
.dg-movers .dg-button { padding: 0 7px; font-size: 14px }
.dg-link { padding: 0; border: 0; font: inherit; text-align: left; color: var(--dg-accent-text); background: none; cursor: pointer }
.dg-link:hover { text-decoration: underline }
.dg-primary { background: var(--dsw-alias-button-primary-fill); color: var(--dsw-alias-label-primary-foreground) }
.dg-primary:hover:enabled { background: var(--dsw-alias-button-primary-hover) }
.dg-input { max-width: 100%; min-height: 36px; padding: 7px 14px; font: inherit; color: inherit; background: var(--dg-fill);
  border: 0; border-radius: var(--dsw-radius-md); resize: vertical }
.dg-input::placeholder { color: var(--dg-dim) }
.dg-input[aria-invalid=true] { box-shadow: inset 0 0 0 1px var(--dg-bad) }
.dg-number { flex: none; width: 88px; padding-inline: 8px; text-align: center }
.dg-wide { display: block; width: 100% }
.dg-select { position: relative; flex: none; max-width: 100% }
.dg-select select { appearance: none; padding-right: 36px; cursor: pointer; field-sizing: content; text-overflow: ellipsis }
.dg-select::after, .dg-fold > summary::after { content: ""; width: 5px; height: 5px; flex: none;
  border: solid currentColor; border-width: 0 1px 1px 0; rotate: 45deg }
.dg-select::after { position: absolute; right: 16px; top: 13px; pointer-events: none }
.dg-switch { flex: none; width: 36px; height: 20px; padding: 2px; border: 0; border-radius: 999px; cursor: pointer;
  background: var(--dsw-alias-border-l3) }
.dg-switch::after { content: ""; display: block; width: 16px; height: 16px; border-radius: 50%;
  background: var(--dsw-alias-switch-thumb); transition: translate .12s }
.dg-switch[aria-checked=true] { background: var(--dsw-alias-button-primary-fill) }
.dg-switch[aria-checked=true]::after { translate: 16px; background: var(--dsw-alias-label-primary-foreground) }
.dg-fold > summary { display: flex; align-items: center; gap: 8px; width: fit-content; margin-top: 12px; list-style: none;
  font: var(--dsw-font-xs-13); color: var(--dg-dim); cursor: pointer; user-select: none }
.dg-fold > summary::-webkit-details-marker { display: none }
.dg-fold > summary:hover { color: var(--dg-text) }
.dg-fold:not([open]) > summary::after { rotate: -45deg }

.dg-figures { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 8px; margin-top: 12px }
.dg-figures b { display: block; font: var(--dsw-font-l-20) }
.dg-figures span { font: var(--dsw-font-xxs-12); color: var(--dsw-alias-label-secondary) }
.dg-figures i { display: inline-block; width: 8px; height: 8px; margin-right: 6px; border-radius: 2px }
.dg-chart { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 6px 8px; margin-top: 20px;
  font: var(--dsw-font-xxs-12); color: var(--dg-dim) }
.dg-scale { display: flex; flex-direction: column; justify-content: space-between; text-align: right; line-height: 0; white-space: nowrap }
.dg-bars { display: flex; gap: 1.5%; height: 88px; border-block: 1px solid var(--dg-line);
  background: linear-gradient(var(--dg-line) 0 0) center / 100% 1px no-repeat }
.dg-bars > div { flex: 1; display: flex; flex-direction: column-reverse }
.dg-days { grid-column: 2; display: flex; justify-content: space-between }
@container (width < 420px) {
  .dg-figures { grid-template-columns: repeat(2, minmax(0, 1fr)) }
  .dg-card { padding: 10px }
  .dg-line > .dg-grow:not(:nth-last-child(2)) { flex-basis: 100% } /* several controls stay together, below */
  .dg-tabs { column-gap: 14px }
}
@container (width < 280px) {
  .dg-figures { grid-template-columns: minmax(0, 1fr); gap: 4px }
  .dg-figures .dg-card { display: flex; flex-direction: row-reverse; justify-content: space-between; align-items: center; padding-block: 4px }
}

.dg-quote { position: relative; max-height: 240px; margin: 6px 0 0; overflow: auto; white-space: pre-wrap; font: var(--dsw-font-xs-13) }
.dg-kept { background: color-mix(in srgb, var(--dg-good) 18%, transparent) }
.dg-dropped { background: color-mix(in srgb, var(--dg-bad) 18%, transparent) }
.dg-unsent { color: var(--dg-dim) }
.dg-legend { margin-top: 8px; font: var(--dsw-font-xxs-12) }
.dg-legend span { padding: 1px 8px; border-radius: 4px }
.dg-reason { font: var(--dsw-font-xs-13); margin-top: 4px }
.dg-excerpt { margin-top: 2px; padding-left: 8px; border-left: 2px solid var(--dg-line); color: var(--dg-dim) }
.dg-entry summary { margin-top: 4px }
.dg-badge { font: var(--dsw-font-xxs-12); color: var(--dg-dim) }
.dg-badge[data-outcome=finished] { color: var(--dg-good-text) }
.dg-badge[data-outcome=later] { color: var(--dg-warn-text) }
.dg-badge[data-outcome=person] { color: var(--dg-bad-text) }

.dg-command { white-space: pre-wrap }
.dg-mark, .dg-command { font: var(--dsw-font-xs-13); color: var(--dsw-alias-label-secondary) }
.dg-mark > summary { margin: 0; padding: 2px 0 }
.dg-mark > div { margin: 6px 0 10px 2px; padding-left: 12px; border-left: 1px solid var(--dg-line) }
.dg-mark .dg-quote { max-height: 132px }
.dg-mark[data-kind=gave-up] > summary { color: var(--dg-warn-text) }
.dg-dock { width: calc(100% - 32px); max-width: var(--dsh-composer-card-max-width); margin: 0 auto 8px; padding: 8px 10px 8px 16px;
  font: var(--dsw-font-xs-13); color: var(--dsw-alias-label-secondary); background: var(--dg-fill); border-radius: var(--dsw-radius-md) }
.dg-dock b { color: var(--dg-text); font-variant-numeric: tabular-nums }
.dg-toasts { position: fixed; z-index: 2000; top: 24px; inset-inline: 0; display: grid; gap: 8px; justify-items: center; pointer-events: none }
.dg-toast { max-width: min(560px, 90vw); padding: 10px 16px; white-space: pre-wrap;
  color: var(--dsw-alias-toast-label); background: var(--dsw-alias-toast-bg); border-radius: var(--dsw-radius-md) }
`
      ctx.effect(() => {
        const style = Object.assign(document.createElement('style'), { textContent: css })
        document.head.append(style)
        return () => style.remove()
      })
    },
  }),
})
