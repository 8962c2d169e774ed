// The web client's entry. A throw here would take DSH's whole page down, so it only loads the features,
// each of which can fail alone.
window.__ModuleLoader__.load({
  id: 'dsh-guard',
  factory: (require) => ({
    /** @param {ClientContext} ctx */
    apply(ctx) {
      /** @param {string[]} needs @param {string} name */
      const feature = (needs, name) =>
        ctx.inject(needs, async (/** @type {ClientContext} */ scope) => {
          try {
            const [chunk, { load }] = await Promise.all([
              require.async(`./client.${name}.js`),
              require.async('./client.kit.js'),
            ])
            await chunk.apply(scope, await load())
          } catch (error) {
            console.error(`dsh-guard: ${name}`, error)
          }
        })
      feature(['remote'], 'remote')
      feature([], 'styles')
      feature(['locale'], 'strings')
      feature(['slots', 'locale'], 'page')
      feature(['slots', 'locale'], 'dock')
      feature(['slots', 'locale'], 'alerts')
      feature(['slots', 'locale', 'uiConversation'], 'row')
    },
  }),
})
